//! Choosing a recipe's settings by cross-validation, within the training posts.

use serde_json::{Map, Value, json};

use crate::evaluate::{Confusion, Protocol, Study, Trial};
use crate::work::Work;
use crate::{Dataset, Recipe, Result, Runtime};

const FOLDS: usize = 5;

impl Recipe {
    /// The recipe with the combination of its `search` that has the best weighted F1, and each one's score.
    pub(crate) fn searched(
        &self,
        data: &Dataset,
        work: Work,
        runtime: &Runtime,
    ) -> Result<(Self, Vec<Value>)> {
        if self.search.is_empty() {
            return Ok((self.clone(), Vec::new()));
        }
        let mut candidates = vec![(Map::new(), Self { search: Default::default(), ..self.clone() })];
        for (key, values) in &self.search {
            let choices =
                candidates.iter().flat_map(|candidate| values.iter().map(move |value| (candidate, value)));
            let with = |((settings, recipe), value): (&(Map<_, _>, Self), &Value)| {
                let recipe = recipe.set(key, value.clone())?;
                recipe.check().map(|()| {
                    (settings.clone().into_iter().chain([(key.clone(), value.clone())]).collect(), recipe)
                })
            };
            candidates = choices.map(with).collect::<Result<_>>()?;
        }
        // The posts have been through the filters already.
        let trial = |(settings, recipe): &(_, Self)| {
            Trial::new(&json!(settings).to_string(), Self { filters: false, ..recipe.clone() })
        };
        let mut study = Study::new(data.clone(), Protocol::Folds(FOLDS))?;
        study.add_trials(
            &candidates.iter().map(trial).collect::<Vec<_>>(),
            1,
            &work.0.join("search"),
            runtime,
        )?;
        let scores: Vec<_> = study.confusions().iter().map(Confusion::weighted_f1).collect();
        let best = (0..scores.len())
            .rev()
            .max_by(|&one, &other| scores[one].total_cmp(&scores[other]))
            .expect("there are candidates");
        let chosen = json!(candidates[best].0);
        runtime.say(format!("The search chose {chosen}, with a weighted F1 of {:.1}.", 100.0 * scores[best]));
        let results = candidates
            .iter()
            .zip(&scores)
            .map(|((settings, _), score)| json!({ "settings": settings, "weighted_f1": score }));
        Ok((candidates[best].1.clone(), results.collect()))
    }
}
