//! Several annotators' labels for the same posts: how far they agree, what the majority says, and what is disputed.

mod coefficients;

use std::collections::{BTreeMap, HashMap};

use argmine_posts::Place;
use serde_json::{Map, Value, json};

use self::coefficients::{Counts, cohen, fleiss, krippendorff};
use crate::{Dataset, Error, Example, Result, Role, labels};

/// One annotator's label for one post.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The post's id.
    pub id: String,
    /// Its text, or nothing.
    pub text: String,
    /// The claim that the label is about. A post is judged anew for each.
    pub claim: Option<String>,
    /// Who decided.
    pub annotator: String,
    /// The label.
    pub label: String,
    /// Where it was read.
    pub place: Place,
}

/// Two labels for each of some posts.
type Pairs = Vec<[usize; 2]>;

struct Judged {
    post: Example,
    /// Each annotator's label.
    decisions: BTreeMap<String, usize>,
}

/// Decisions, post by post.
pub struct Annotations {
    labels: Vec<String>,
    posts: Vec<Judged>,
}

impl Annotations {
    /// Labels, or names, that differ in case or spaces are one. An annotator may repeat a decision, but not contradict it.
    pub fn new(decisions: Vec<Decision>) -> Result<Self> {
        let row = |Decision { id, text, claim, annotator, label, place }| {
            (label, Example { id, text, claim, author: Some(annotator), place, ..Example::default() })
        };
        let Dataset { labels, examples, .. } =
            Dataset::from_labelled(decisions.into_iter().map(row).collect());
        let (mut posts, mut positions, mut names) = (Vec::new(), HashMap::new(), HashMap::new());
        for example in examples {
            let position =
                *positions.entry((example.id.clone(), example.claim.clone())).or_insert_with(|| {
                    posts.push(Judged { post: example.clone(), decisions: BTreeMap::new() });
                    posts.len() - 1
                });
            let annotator = example.author.unwrap_or_default();
            let annotator = names.entry(labels::key(&annotator)).or_insert(annotator).clone();
            if posts[position]
                .decisions
                .insert(annotator.clone(), example.label)
                .is_some_and(|earlier| earlier != example.label)
            {
                return Err(example
                    .place
                    .error(format!(
                        "`{annotator}` has already given the post `{}` another label; keep one",
                        example.id
                    ))
                    .into());
            }
        }
        match posts.iter().any(|post| post.decisions.len() > 1) {
            true => Ok(Self { labels, posts }),
            false => Err(Error::Invalid(
                "no post has labels from two annotators; are --id-column and --annotator-column right? Without ids, give --id-column text"
                    .into(),
            )),
        }
    }

    /// Each label with its number of decisions, so that a slip of the finger shows.
    pub fn label_counts(&self) -> String {
        let count = |label| {
            self.posts.iter().flat_map(|post| post.decisions.values()).filter(|&&own| own == label).count()
        };
        self.labels
            .iter()
            .enumerate()
            .take(50)
            .map(|(label, name)| format!("`{name}` {}", count(label)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn counts(&self, meaning: impl Fn(usize) -> usize) -> Vec<Counts> {
        let counts = |post: &Judged| {
            let mut counts = Counts::new();
            post.decisions.values().for_each(|&label| *counts.entry(meaning(label)).or_default() += 1.0);
            counts
        };
        self.posts.iter().map(counts).collect()
    }

    /// The coefficients for the labels; and for the four roles, also for inference and for information.
    pub fn coefficients(&self) -> Vec<Value> {
        let row = |question: &str, meaning: &dyn Fn(usize) -> usize| {
            let counts = self.counts(meaning);
            let kappas: Vec<_> = self
                .shared(meaning)
                .into_values()
                .filter_map(|pairs| Some((pairs.len() as f64, cohen(&pairs).1?)))
                .collect();
            let shared: f64 = kappas.iter().map(|pair| pair.0).sum();
            let several = || counts.iter().filter(|counts| counts.values().sum::<f64>() > 1.0);
            json!({
                "question": question,
                "posts": counts.len(),
                "decisions": self.posts.iter().map(|post| post.decisions.len()).sum::<usize>(),
                "krippendorff_alpha": krippendorff(&counts),
                "fleiss_kappa": fleiss(&counts),
                "cohen_kappa": (shared > 0.0).then(|| kappas.iter().map(|(posts, kappa)| posts * kappa).sum::<f64>() / shared),
                "unanimous": several().filter(|counts| counts.len() == 1).count() as f64 / several().count() as f64,
            })
        };
        let mut rows = vec![row("label", &|label| label)];
        if let Some(roles) = Role::of_all(&self.labels) {
            rows.push(row("inference", &|label| roles[label].has_inference().into()));
            rows.push(row("information", &|label| roles[label].has_information().into()));
        }
        rows
    }

    /// For each two annotators, their labels for the posts that both judged.
    fn shared(&self, meaning: &dyn Fn(usize) -> usize) -> BTreeMap<[&str; 2], Pairs> {
        let mut shared: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for decisions in self.posts.iter().map(|post| &post.decisions) {
            for (index, (one, &own)) in decisions.iter().enumerate() {
                for (other, &theirs) in decisions.iter().skip(index + 1) {
                    shared.entry([&**one, other]).or_default().push([own, theirs].map(meaning));
                }
            }
        }
        shared
    }

    /// Cohen's kappa for each two annotators who share posts.
    pub fn pairs(&self) -> Vec<Value> {
        let row = |([one, other], pairs): ([&str; 2], Vec<_>)| {
            let (agreement, kappa) = cohen(&pairs);
            json!({ "annotator": one, "other": other, "posts": pairs.len(), "agreement": agreement, "cohen_kappa": kappa })
        };
        self.shared(&|label| label).into_iter().map(row).collect()
    }

    /// Each annotator against the others, and against the `gold` posts.
    pub fn annotators(&self, gold: Option<&Dataset>) -> Result<Vec<Value>> {
        let (mut labels, mut truths) = (self.labels.clone(), HashMap::new());
        for (example, label) in gold
            .iter()
            .flat_map(|gold| gold.examples.iter().map(|example| (example, &gold.labels[example.label])))
        {
            let number = labels::position(&labels, label).unwrap_or(labels.len());
            labels.extend((number == labels.len()).then(|| label.clone()));
            if truths.insert((&example.id, &example.claim), number).is_some_and(|earlier| earlier != number) {
                return Err(example
                    .place
                    .error(format!("the gold post `{}` has another label above; keep one", example.id))
                    .into());
            }
        }
        let mut records: BTreeMap<&str, (usize, [Pairs; 2])> = BTreeMap::new();
        for Judged { post, decisions } in &self.posts {
            let truth = truths.get(&(&post.id, &post.claim)).or(truths.get(&(&post.id, &None)));
            for (annotator, &label) in decisions {
                let (posts, [with_others, with_gold]) = records.entry(annotator).or_default();
                *posts += 1;
                with_others.extend(
                    decisions
                        .iter()
                        .filter(|(other, _)| *other != annotator)
                        .map(|(_, &theirs)| [label, theirs]),
                );
                with_gold.extend(truth.map(|&truth| [label, truth]));
            }
        }
        if gold.is_some()
            && records
                .values()
                .all(|(_, [_, with_gold])| with_gold.iter().all(|pair| pair[1] >= self.labels.len()))
        {
            return Err(Error::Invalid(
                "no gold post has the id of an annotated post and one of the annotators' labels".into(),
            ));
        }
        let row = |(annotator, (posts, [with_others, with_gold])): (&str, (usize, [Vec<_>; 2]))| {
            let (agreement, kappa) = cohen(&with_others);
            let mut row = json!({ "annotator": annotator, "posts": posts, "agreement_with_others": agreement, "kappa_with_others": kappa });
            if gold.is_some() {
                let (accuracy, kappa) = cohen(&with_gold);
                (row["gold_posts"], row["gold_accuracy"], row["gold_kappa"]) =
                    (json!(with_gold.len()), json!(accuracy), json!(kappa));
            }
            row
        };
        Ok(records.into_iter().map(row).collect())
    }

    /// For each post, the label of more than half of its annotators if there is one, and the share behind its
    /// commonest label. A post with one annotator has no agreement.
    pub fn majority(&self) -> Vec<Value> {
        let row = |(Judged { post, decisions }, counts): (&Judged, Counts)| {
            let (label, votes) = counts
                .into_iter()
                .max_by(|one, other| one.1.total_cmp(&other.1))
                .expect("a post has a decision");
            let share = votes / decisions.len() as f64;
            let votes: Map<_, _> = decisions
                .iter()
                .map(|(annotator, &label)| (annotator.clone(), json!(self.labels[label])))
                .collect();
            let mut row = json!({
                "id": post.id,
                "label": (share > 0.5).then(|| &self.labels[label]),
                "agreement": (decisions.len() > 1).then_some(share),
                "annotators": decisions.len(),
                "votes": votes,
            });
            [("claim", post.claim.as_ref()), ("text", Some(&post.text).filter(|text| !text.is_empty()))]
                .into_iter()
                .for_each(|(name, value)| value.into_iter().for_each(|value| row[name] = json!(value)));
            row
        };
        self.posts.iter().zip(self.counts(|label| label)).map(row).collect()
    }

    /// The posts on which annotators differ, those with the least agreement first.
    pub fn disputes(&self) -> Vec<Value> {
        let agreement = |row: &Value| row["agreement"].as_f64().unwrap_or(1.0);
        let mut rows: Vec<_> = self.majority().into_iter().filter(|row| agreement(row) < 1.0).collect();
        rows.sort_by(|one, other| agreement(one).total_cmp(&agreement(other)));
        rows
    }
}
