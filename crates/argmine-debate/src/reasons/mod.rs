//! Posts that give the same reason, grouped, and each group named by one of its own sentences.

mod cluster;
mod name;

use std::collections::HashMap;
use std::path::Path;

use argmine_encoder::dot;
use argmine_learn::{Embedder, Result, Runtime, unit};

use self::cluster::Groups;
use crate::cache::{Cache, key};

/// The groups are found among this many texts at most; the others then join the nearest.
const SAMPLE: usize = 3000;

/// The reason that a text gives, and the cosine similarity between the two.
pub type Match = (Option<usize>, f32);

/// Reasons, and which each text gives.
#[derive(Clone, Debug, Default)]
pub struct Reasons {
    /// Each reason in a post's own words, the one with the most texts first.
    pub names: Vec<String>,
    /// One for each text.
    pub matches: Vec<Match>,
}

/// An embedding model whose vectors are kept on disk.
pub struct Grouper<'a> {
    model: &'a Embedder,
    cache: Cache,
    runtime: &'a Runtime,
    min_score: f32,
}

impl<'a> Grouper<'a> {
    /// A text less similar than `min_score` to every group is left ungrouped. Vectors are kept in `work`.
    pub fn new(model: &'a Embedder, min_score: f32, work: &Path, runtime: &'a Runtime) -> Result<Self> {
        Ok(Self { model, cache: Cache::of_embedder(work, model)?, runtime, min_score })
    }

    fn each_vector(&mut self, task: &str, texts: &[&str], mut take: impl FnMut(Vec<f32>)) -> Result<()> {
        self.cache.answer(
            task,
            texts,
            self.runtime,
            |texts| self.model.embed(texts),
            |(vector, _)| take(unit(vector)),
        )
    }

    fn vectors(&mut self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        self.each_vector("", texts, |vector| vectors.push(vector)).map(|()| vectors)
    }

    /// How like each text is to `reason`, once what the texts have in common is taken away.
    pub(crate) fn similarities(&mut self, texts: &[&str], reason: &str) -> Result<Vec<f32>> {
        let sample: Vec<_> = texts.iter().copied().step_by(texts.len().div_ceil(SAMPLE).max(1)).collect();
        let group = Groups::around(&self.vectors(&sample)?, &self.vectors(&[reason])?[0]);
        let mut similarities = Vec::new();
        self.each_vector("", texts, |vector| similarities.push(group.similarity(&vector, 0)))
            .map(|()| similarities)
    }

    /// Groups `texts`. Those of one of the `families` count once, so that a campaign is not a reason by
    /// its size alone. `fitness` scores sentences, from 0 to 1, as names for this side's reasons.
    pub fn group(
        &mut self,
        texts: &[&str],
        families: &[usize],
        fitness: impl Fn(&[&str]) -> Vec<f32>,
    ) -> Result<Reasons> {
        self.each_vector("Reasons", texts, drop)?;
        // In the order of their hashes: a fair sample, whatever the order of the posts.
        let mut order: Vec<_> = (0..texts.len()).collect();
        order.sort_by_cached_key(|&text| key(texts[text]));
        let mut firsts = HashMap::new();
        order.retain(|&text| *firsts.entry(families[text]).or_insert(text) == text);
        let heard: Vec<_> = order.iter().map(|&text| texts[text]).collect();
        let sample = &heard[..heard.len().min(SAMPLE)];
        let groups = Groups::find(&self.vectors(sample)?, self.min_score);
        let mut heard_matches = Vec::new();
        self.each_vector("", &heard, |vector| heard_matches.push(groups.nearest(&vector)))?;
        let of_family: HashMap<_, _> = order.iter().map(|&text| families[text]).zip(&heard_matches).collect();
        let mut matches: Vec<Match> = families.iter().map(|family| *of_family[family]).collect();

        let size = |group: usize| matches.iter().filter(|found| found.0 == Some(group)).count();
        let mut ranked: Vec<_> = (0..groups.len()).filter(|&group| size(group) > 0).collect();
        ranked.sort_by_cached_key(|&group| std::cmp::Reverse(size(group)));
        let mut names = Vec::new();
        for &group in &ranked {
            let mut members: Vec<_> =
                sample.iter().zip(&heard_matches).filter(|(_, found)| found.0 == Some(group)).collect();
            members.sort_by(|one, other| other.1.1.total_cmp(&one.1.1));
            let mut sentences = name::candidates(members.iter().map(|&(&text, _)| text));
            let similarities =
                self.vectors(&sentences.iter().map(|sentence| sentence.0).collect::<Vec<_>>())?;
            for (sentence, vector) in sentences.iter_mut().zip(similarities) {
                sentence.1 += name::TYPICALITY_WEIGHT * groups.similarity(&vector, group)
                    - f32::from(names.iter().any(|name| name == sentence.0));
            }
            names.push(name::best(sentences, &fitness).to_owned());
        }
        matches
            .iter_mut()
            .for_each(|found| found.0 = ranked.iter().position(|&group| Some(group) == found.0));
        Ok(Reasons { names, matches })
    }
}

/// The user's own list of reasons, to match posts against.
pub struct Matcher<'a> {
    model: &'a Embedder,
    reasons: Vec<Vec<f32>>,
    min_score: f32,
}

impl<'a> Matcher<'a> {
    /// A post whose similarity to every reason is under `min_score` gives none of them.
    pub fn new(model: &'a Embedder, reasons: &[&str], min_score: f32) -> Self {
        Self {
            model,
            reasons: model.embed(reasons).into_iter().map(|(vector, _)| unit(vector)).collect(),
            min_score,
        }
    }

    /// The nearest reason to each text.
    pub fn matches(&self, texts: &[&str]) -> Vec<Match> {
        let nearest = |(vector, _)| {
            let vector = unit(vector);
            cluster::best(self.reasons.iter().map(|reason| dot(reason, &vector)), self.min_score)
        };
        self.model.embed(texts).into_iter().map(nearest).collect()
    }
}
