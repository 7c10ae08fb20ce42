//! Several classifiers as one.

use std::path::Path;

use argmine_encoder::files::{read_json, write_json};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::classifier::Model;
use crate::{Classifier, Dataset, Description, Error, Prediction, Query, Result, Runtime, digest, labels};

/// The most words of a short post, and of a medium one.
const BANDS: [usize; 2] = [22, 44];

/// How the members' answers are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The label that most members give. Of several, the one with the greatest mean probability.
    Vote,
    /// The mean of their probabilities.
    Average,
}

#[derive(Serialize, Deserialize)]
struct Terms {
    rule: Rule,
    /// The members' names. Their folders are `members/1` and so on.
    members: Vec<String>,
    /// The members that answer for short, medium and long posts.
    bands: [Vec<usize>; 3],
}

pub(crate) struct Ensemble {
    terms: Terms,
    /// Each, with the position among its labels of each of the ensemble's.
    members: Vec<(Classifier, Vec<usize>)>,
}

fn band(text: &str) -> usize {
    let words = text.split_whitespace().count();
    BANDS.partition_point(|&most| most < words)
}

impl Classifier {
    /// Joins named classifiers that have the same labels.
    pub fn ensemble(members: Vec<(String, Self)>, rule: Rule) -> Result<Self> {
        if members.len() < 2 {
            return Err(Error::Invalid("an ensemble needs two or more members".into()));
        }
        // A folder is named without its path.
        let bare = |name: &String| {
            Path::new(name)
                .file_name()
                .filter(|_| Path::new(name).is_dir())
                .map_or(name.clone(), |name| name.to_string_lossy().into())
        };
        let (names, members): (Vec<String>, Vec<_>) =
            members.into_iter().map(|(name, member)| (bare(&name), member)).unzip();
        let description = Description {
            labels: members[0].labels().into(),
            takes_claim: members.iter().find_map(|member| member.description.takes_claim),
            // Each member normalises for itself.
            normalising: argmine_posts::Form::Raw,
            recipe: json!({ "method": "ensemble", "rule": rule, "members": names }),
            ..Description::default()
        };
        let terms = Terms { rule, bands: [(); 3].map(|()| (0..names.len()).collect()), members: names };
        Ok(Ensemble::new(terms, members, &description)?.into_classifier(description))
    }

    /// Lets only the `keep` members of an ensemble that are right most often on the `posts` of a length band
    /// answer for that band. Of equals, the one that gives the true labels more probability is kept.
    pub fn choose_by_length(self, posts: &Dataset, keep: usize) -> Result<Self> {
        let Self { model: Model::Ensemble(mut ensemble), mut description, .. } = self else {
            return Err(Error::Invalid("only an ensemble has members to choose".into()));
        };
        let posts = posts.clone().relabelled(&description.labels, "the members")?;
        for (index, chosen) in ensemble.terms.bands.iter_mut().enumerate() {
            let own = posts.filtered(|example| band(&example.text) == index);
            let merit = |(member, order): &(Classifier, Vec<usize>)| {
                let answers = member.predict(&own.queries()).into_iter().zip(own.truths());
                answers.fold((0, 0.0), |(right, sure), (answer, truth)| {
                    (right + usize::from(answer.label() == order[truth]), sure + answer.scores[order[truth]])
                })
            };
            let merits: Vec<_> = ensemble.members.iter().map(merit).collect();
            chosen.sort_by(|&one, &other| {
                merits[other].0.cmp(&merits[one].0).then(merits[other].1.total_cmp(&merits[one].1))
            });
            chosen.truncate(if own.examples.is_empty() { usize::MAX } else { keep.max(1) });
        }
        let named = |band: &Vec<usize>| {
            band.iter().map(|&member| &*ensemble.terms.members[member]).collect::<Vec<_>>().join(", ")
        };
        description.recipe["bands"] = json!(ensemble.terms.bands.each_ref().map(named));
        (description.training_posts, description.data_hash) = (posts.examples.len(), Some(digest(&posts)));
        Ok(ensemble.into_classifier(description))
    }
}

impl Ensemble {
    pub const FILE: &str = "ensemble.json";

    fn new(terms: Terms, members: Vec<Classifier>, description: &Description) -> Result<Self> {
        let aligned = |(member, name): (Classifier, &String)| {
            let unfit = |cause: String| Error::Invalid(format!("`{name}` cannot join the ensemble: {cause}"));
            description
                .takes_claim
                .map(|given| member.check_claim(given))
                .transpose()
                .map_err(|cause| unfit(cause.to_string()))?;
            let order: Vec<_> = description
                .labels
                .iter()
                .filter_map(|label| labels::position(member.labels(), label))
                .collect();
            match order.len() == description.labels.len()
                && (0..member.labels().len()).all(|label| order.contains(&label))
            {
                true => Ok((member, order)),
                false => Err(unfit(format!(
                    "its labels are {}, not {}",
                    member.labels().join(", "),
                    description.labels.join(", ")
                ))),
            }
        };
        Ok(Self {
            members: members.into_iter().zip(&terms.members).map(aligned).collect::<Result<_>>()?,
            terms,
        })
    }

    fn into_classifier(self, description: Description) -> Classifier {
        let members: Vec<_> = self.members.iter().map(|(member, _)| &member.fingerprint).collect();
        Classifier::new(digest(&(&self.terms, members)), description, Model::Ensemble(self))
    }

    pub fn members(&self) -> impl Iterator<Item = &Classifier> {
        self.members.iter().map(|(member, _)| member)
    }

    pub fn read(folder: &Path, description: Description, runtime: &Runtime) -> Result<Classifier> {
        let terms: Terms = read_json(&folder.join(Self::FILE))?;
        if terms
            .bands
            .iter()
            .any(|band| band.is_empty() || band.iter().any(|&member| member >= terms.members.len()))
        {
            return Err(Error::file(
                &folder.join(Self::FILE),
                "is damaged: a band has no members, or unknown ones",
            ));
        }
        let member = |number| match folder.join(format!("members/{number}")) {
            folder if folder.is_dir() => Classifier::load(&folder.to_string_lossy(), runtime),
            folder => Err(Error::file(&folder, "is missing")),
        };
        let members = (1..=terms.members.len()).map(member).collect::<Result<_>>()?;
        Ok(Self::new(terms, members, &description)?.into_classifier(description))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(Self::FILE), &self.terms)?;
        (1..)
            .zip(&self.members)
            .try_for_each(|(number, (member, _))| member.save(&folder.join(format!("members/{number}"))))
    }

    /// A vote's scores are shares of the votes, with the mean probabilities as one vote more: that breaks ties
    /// and changes nothing else.
    pub fn predict(&self, queries: &[Query]) -> Vec<Prediction> {
        let mut joined =
            vec![Prediction { scores: vec![0.0; self.members[0].1.len()], cut: false }; queries.len()];
        let panels: Vec<_> = queries.iter().map(|query| &self.terms.bands[band(query.text)]).collect();
        for (index, (member, order)) in self.members.iter().enumerate() {
            let asked: Vec<_> = (0..queries.len()).filter(|&post| panels[post].contains(&index)).collect();
            for (answer, &post) in member
                .predict(&asked.iter().map(|&post| queries[post]).collect::<Vec<_>>())
                .into_iter()
                .zip(&asked)
            {
                let size = panels[post].len() as f32;
                joined[post].cut |= answer.cut;
                for (score, &label) in joined[post].scores.iter_mut().zip(order) {
                    let part = answer.scores[label] / size;
                    *score += match self.terms.rule {
                        Rule::Average => part,
                        Rule::Vote => (f32::from(answer.label() == label) + part) / (size + 1.0),
                    };
                }
            }
        }
        joined
    }
}
