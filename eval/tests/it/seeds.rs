//! The gate on the knowledge base that ships, and `calibrate` on the same store.

use serde_json::Value;

use crate::harness::{Sandbox, finish, repository};

/// One question of the smallest kind, since int8 arithmetic differs a little between processors.
const TOLERANCE: &str = "0.07";

#[test]
fn the_seeds_keep_their_baseline_and_can_be_calibrated() {
    let (sandbox, questions) = (Sandbox::new(), repository().join("eval/questions"));
    let eval = |args: &str, file: &str, baseline: bool| -> Value {
        let mut command = sandbox.command("pincite-eval", &format!("{args} --store store --json"));
        command.arg("--corpus").arg(repository().join("seeds/exercise-science"));
        command.arg("--questions").arg(questions.join(file));
        if baseline {
            command.args(["--tolerance", TOLERANCE, "--baseline"]).arg(questions.join("seeds-baseline.json"));
        }
        serde_json::from_str(&finish(&mut command, 0).0).unwrap()
    };
    let report = eval("run", "seeds-test.jsonl", true);
    // The figures over all questions are steadier, and are held closer.
    let baseline: Value =
        serde_json::from_slice(&std::fs::read(questions.join("seeds-baseline.json")).unwrap()).unwrap();
    for (name, now) in
        [("ndcg@10", &report["ranking"]["default"]["ndcg@10"]), ("found", &report["at_threshold"]["found"])]
    {
        assert!(now["mean"].as_f64().unwrap() >= baseline["figures"][name].as_f64().unwrap() - 0.025, "{name}: {now}");
    }

    // A saved calibration is what later searches use: asked to refuse only half, they refuse only half.
    let fitted = eval("calibrate --refuse 0.5 --save", "seeds-dev.jsonl", false);
    let refused = &eval("run", "seeds-dev.jsonl", false)["at_threshold"]["refused: off-topic"]["mean"];
    assert_eq!(*refused, fitted["sets"][0]["refused"]["mean"]);
    assert!((0.5..0.6).contains(&refused.as_f64().unwrap()), "{fitted}");
    assert_eq!(fitted["calibration"]["size"], 0.0, "one corpus says nothing about size");
}

#[test]
fn calibrating_on_too_few_questions_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("questions.jsonl", r#"{"query": "naps", "expect": []}"#);
    assert!(sandbox.eval("calibrate --corpus docs --questions questions.jsonl", 2).1.contains("at least 10 of each"));
    assert!(sandbox.eval("calibrate --corpus docs", 2).1.contains("one --questions FILE for each"));
}
