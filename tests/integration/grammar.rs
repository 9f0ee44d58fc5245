//! Users' grammars.

use crate::binary::{Scratch, fails, succeeds};
use crate::support::{gpu, rng};
use karel_gpu::lang::{Grammar, Mutation, Sampler};

fn grammar(text: &str) -> Grammar {
    text.parse().unwrap()
}

#[test]
fn the_documented_file_is_the_default() {
    assert_eq!(grammar(include_str!("../../examples/grammar.toml")), Grammar::default());
    let probabilities = "\u{feff}[conditions]\r\nNOT\u{a0}= 0.1\r\nperception = 0.9";
    assert_eq!(grammar(probabilities), Grammar::default());
}

#[test]
fn weights_and_limits_shape_samples_and_neighbours() {
    let text = "[statements]\nWHILE = 0\nREPEAT = 40\n[actions]\nputMarker = 0\n\
                [counts]\nmin = 30\nmax = 31\n[limits]\ntokens = 90\nnesting = 1\nblock = 20";
    let (rng, mut longest, mut tokens) = (&mut rng(5), 0, std::collections::BTreeSet::new());
    for mutation in [Mutation::Deep, Mutation::Shallow] {
        let sampler = Sampler::new(mutation).with_grammar(grammar(text));
        for _ in 0..3000 {
            let parent = sampler.sample(rng);
            let child = sampler.neighbourhood(&parent).draw(rng);
            longest = longest.max(child.token_count());
            let mut depth = 0;
            for token in child.to_string().split(' ') {
                depth += i32::from(["r(", "i(", "e("].contains(&token))
                    - i32::from(["r)", "i)", "e)"].contains(&token));
                assert!(depth <= 1, "{child}");
                tokens.insert(token.to_owned());
            }
        }
    }
    assert!((80..=90).contains(&longest));
    assert!(!tokens.contains("WHILE") && !tokens.contains("putMarker"));
    assert!(tokens.iter().filter(|token| token.starts_with("R=")).eq(["R=30", "R=31"]));
}

#[test]
fn a_grammar_gives_the_same_sweep_on_both_engines() {
    let folder = Scratch::new();
    let grammars = [
        "[statements]\nREPEAT = 12.5\n[counts]\nmax = 300\n[limits]\ntokens = 70\nnesting = 5\nblock = 3",
        "[statements]\nsequence = 200\n[limits]\ntokens = 1000\nnesting = 16\nblock = 100",
    ];
    let sweep = |options: &str| {
        succeeds(
            folder
                .karel(&format!("sweep --task topoff,snake --k 20 --restarts 20 --json {options}")),
        )
        .0
    };
    for text in grammars {
        folder.write("g.toml", text);
        let on_cpu = sweep("--grammar g.toml --device cpu");
        assert_ne!(on_cpu, sweep("--device cpu"));
        if gpu().is_some() {
            assert_eq!(sweep("--grammar g.toml --device gpu"), on_cpu);
        }
    }
}

#[test]
fn a_bad_grammar_is_refused_with_its_file_and_the_cause() {
    let cases = [
        ("[statements]\naction = 0", "no program can be made: statements.action"),
        ("[conditions]\nnot = 0\nperception = 0", "no program can be made: every weight"),
        ("[statements]\naction = 1\nIFELSE = 1e9\n[limits]\ntokens = 12", "almost no program"),
        ("[limits]\ntokens = 4", "limits.tokens must be from 5 to 1000, not 4"),
        ("[counts]\nmin = 20", "counts.min must be from 0 to 19"),
        ("[actions]\njump = 1", "[actions] has no \"jump\"; it has move, turnLeft"),
        ("[actions]\nmove = -1", "actions.move must be 0 or"),
        ("[actions]\nmove = nan", "actions.move must be 0 or"),
        ("[actions]\nmove = 0.5", "[actions] mixes probabilities"),
        ("\n[limit]", "TOML parse error at line 2"),
    ];
    let folder = Scratch::new();
    for (text, message) in cases {
        folder.write("g.toml", text);
        fails(folder.karel("sweep --grammar g.toml"), 1, &format!("g.toml: {message}"));
    }
}
