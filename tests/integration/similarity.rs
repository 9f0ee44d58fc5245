//! Behaviour similarity against the original code's.

use crate::binary::{Scratch, json_lines, karel};

/// From the thesis's code, on 2,500 chains: mutations, similarity and identity rate. The
/// similarity's standard error is at most 0.008.
const ORIGINAL: [(usize, f64, f64); 5] = [
    (1, 0.401, 0.114),
    (2, 0.290, 0.032),
    (3, 0.238, 0.014),
    (5, 0.181, 0.006),
    (10, 0.125, 0.004),
];

#[test]
fn similarity_matches_the_original() {
    let lines = json_lines(karel("similarity --chains 10000 --states 2 --json"));
    assert_eq!(lines.len(), 10);
    for (mutations, similarity, identity) in ORIGINAL {
        let line = &lines[mutations - 1];
        assert!(line["space"] == "programmatic" && line["mutations"] == mutations);
        let identity_error = (identity * (1.0 - identity) / 2500.0).sqrt();
        for (name, theirs, error) in
            [("similarity", similarity, 0.008), ("identity_rate", identity, identity_error)]
        {
            let ours = line[name].as_f64().unwrap();
            let our_error = line[format!("{name}_standard_error")].as_f64().unwrap();
            assert!((ours - theirs).abs() <= 3.0 * our_error.hypot(error), "{name}: {line}");
        }
    }
}

#[test]
fn a_grammar_with_one_program_never_changes_behaviour() {
    let folder = Scratch::new();
    let actions = "[actions]\nturnLeft = 0\nturnRight = 0\npickMarker = 0\nputMarker = 0";
    folder.write("one.toml", format!("{actions}\n[limits]\ntokens = 5"));
    folder.write("maps.txt", "####\n#>.#\n####");
    for line in
        json_lines(folder.karel("similarity --chains 9 --grammar one.toml --maps maps.txt --json"))
    {
        assert!(line["similarity"] == 1.0 && line["identity_rate"] == 1.0, "{line}");
    }
}
