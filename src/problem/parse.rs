//! Reads the problem that another process answered with.

use serde::Deserialize;

use super::{Code, Problem};
use crate::{Json, Object};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Received {
    code: Code,
    title: String,
    fix: String,
    op: Option<usize>,
    #[serde(default)]
    pointer: String,
    #[serde(default)]
    allowed: Vec<String>,
    did_you_mean: Option<String>,
    #[serde(default)]
    errors: Vec<Problem>,
    #[serde(flatten)]
    details: Object,
}

impl<'de> Deserialize<'de> for Problem {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Received { code, title, fix, op, pointer, allowed, did_you_mean, errors, mut details } =
            Received::deserialize(deserializer)?;
        let mut problem = Self::new(code, title, fix);
        (problem.op, problem.pointer, problem.errors) = (op, pointer, errors);
        (problem.allowed, problem.did_you_mean) = (allowed, did_you_mean);
        // It follows from the code.
        details.remove("status");
        let raw = |(name, value): (String, Json)| Some((name.into(), serde_json::value::to_raw_value(&value).ok()?));
        problem.details = details.into_iter().filter_map(raw).collect();
        Ok(problem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_reads_back_as_it_was_written() {
        let first = Problem::invalid("title", "fix").choose_from("tilte", ["title"]).with("example", [1.5]).in_op(2);
        let json = Problem::all(vec![first.clone(), first]).unwrap_err().to_json();
        assert_eq!(serde_json::from_str::<Problem>(&json).unwrap().to_json(), json);
    }
}
