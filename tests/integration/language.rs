//! Parsing and printing.

use crate::support::{program, repeated, rng};
use karel_gpu::lang::{Action, Mutation, Program, Sampler, Statement, SyntaxError, parse_programs};
use rand::RngExt;

fn error(text: &str) -> SyntaxError {
    parse_programs(text).unwrap_err()
}

#[test]
fn programs_survive_printing_and_careless_copying() {
    let mut rng = rng(2);
    for _ in 0..1000 {
        let program = Sampler::new(Mutation::Shallow).sample(&mut rng);
        let text = program.to_string();
        assert_eq!(program.token_count(), text.split(' ').count());
        assert_eq!(Program::from_statements(&program.statements()).unwrap(), program);
        let copies = [
            text.clone(),
            text.replace("( ", "("),
            text.replace(' ', ""),
            text.replace(' ', "\u{a0} "),
            text.replace(' ', "\r\n\t"),
            text.replace('(', " (").replace('=', " = "),
            format!("# one\n{}", text.replace("( ", "( // move\r\n")),
            text.to_lowercase(),
            format!("\u{feff}{}\n\n", text.to_uppercase()),
        ];
        for copy in copies {
            assert_eq!(copy.parse::<Program>().unwrap(), program, "{copy}");
        }
    }
}

#[test]
fn large_counts_and_nested_nots_are_kept() {
    let body = "REPEAT R=4294967295 r( IF c( not c( not c( leftIsClear c) c) c) i( move i) r)";
    assert_eq!(program(body).to_string(), format!("DEF run m( {body} m)"));
}

#[test]
fn a_syntax_error_shows_the_line_the_place_and_what_was_expected() {
    let error =
        error("DEF run m( move m)\r\nDEF run m( WHILE c( frontIsClear c) i( move w) m)\r\n");
    assert_eq!(
        error.to_string(),
        "line 2, column 37: expected `w(`, found `i(`\n  \
         DEF run m( WHILE c( frontIsClear c) i( move w) m)\n  \
         \x20                                   ^^"
    );
}

#[test]
fn each_kind_of_mistake_is_named() {
    let cases = [
        ("move", 1, "expected `DEF`, found `move`"),
        ("DEF run m( m)", 12, "IFELSE), found `m)`"),
        ("DEF run m( move\n", 16, "or `m)`, found the end of the input"),
        ("DEF run m( moveForward m)", 12, "found `moveForward`"),
        ("DEF run m( move; m)", 16, "found `;`"),
        ("DEF run m( IF c( move c) i( move i) m)", 18, "expected a condition"),
        ("DEF run m( REPEAT R=-1 r( move r) m)", 19, "such as `R=3`, found `R=-1`"),
        ("DEF run m( REPEAT R=4294967296 r( move r) m)", 19, "at most 4294967295"),
        ("DEF run m( IFELSE c( leftIsClear c) i( move i) m)", 48, "expected `ELSE`"),
        ("DEF run m( \u{1b}[2J m)", 12, "found `\u{fffd}`"),
    ];
    for (text, column, message) in cases {
        let error = error(text);
        assert_eq!((error.line, error.column), (1, column), "{error}");
        assert!(error.message.contains(message), "{error}");
    }
    assert!("DEF run m( move m) DEF run m( move m)".parse::<Program>().is_err());
}

#[test]
fn programs_past_a_limit_are_refused_with_a_short_message() {
    let framed = |body: String| format!("DEF run m( {body} m)");
    assert_eq!(program(&"move ".repeat(7996)).token_count(), 8000);
    assert!(error(&framed("move ".repeat(7997))).message.contains("at most 8000 tokens"));
    assert!(error(&framed(repeated("move", 2, 201))).message.contains("at most 200 deep"));
    assert!(error(&framed(repeated("move", 2, 200_000))).to_string().len() < 300);
    assert!(error(&"x".repeat(1_000_000)).to_string().len() < 300);

    assert!(Program::from_statements(&[Statement::Repeat(2, vec![])]).is_err());
    assert!(Program::from_statements(&vec![Statement::Action(Action::Move); 7997]).is_err());
}

#[test]
fn damaged_text_gives_a_program_or_an_error_inside_the_text() {
    let mut rng = rng(3);
    let junk: Vec<char> = "()=Rrwc0 \n\ré字\0\u{feff}".chars().collect();
    for _ in 0..20_000 {
        let program = Sampler::new(Mutation::Deep).sample(&mut rng);
        let mut characters: Vec<char> = program.to_string().chars().collect();
        let at = rng.random_range(0..characters.len());
        let end = (at + rng.random_range(0..4)).min(characters.len());
        characters.splice(at..end, [junk[rng.random_range(0..junk.len())]]);
        match characters.iter().collect::<String>().parse::<Program>() {
            Ok(read) => assert_eq!(read.token_count(), read.to_string().split(' ').count()),
            Err(error) => assert!(error.line <= 2 && error.column <= characters.len() + 1),
        }
    }
}
