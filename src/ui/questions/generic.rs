//! The offers for any one choice, from its [`Kind`] alone.

use super::{Offer, Situation, State, situation::one};
use crate::choices::Kind;

pub fn offers(situation: &Situation) -> Vec<Offer> {
    let Some(&key) = situation.topic.keys.first() else { return Vec::new() };
    let answer = situation.topic.answer;
    let mut values: Vec<String> = match key.kind() {
        Kind::OneOf(values) => values.iter().map(|value| value.to_string()).collect(),
        Kind::Switch => vec!["true".into(), "false".into()],
        _ => Vec::new(),
    };
    let is_typed = values.is_empty();
    for value in [answer(&situation.by_default), answer(situation.now)] {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    let offer = |value: &String| {
        let label = match value.as_str() {
            "true" => "Yes",
            "false" => "No",
            "" => "Not set",
            other => other,
        };
        let is_it = |state: &State| answer(state) == *value;
        situation.offer(label, Vec::new(), &[one(key, value)], is_it).detail("Flag", format!("--{key}: {}", key.help()))
    };
    values.iter().map(offer).chain(is_typed.then(|| situation.typed("Another...", &[key], &[]))).collect()
}
