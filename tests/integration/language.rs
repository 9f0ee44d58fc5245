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
        "line 2, column 37: expected `w(`, found `i(`. For a language model's answer, give `format` reply\n  \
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

#[test]
fn the_python_form_is_read_as_python_would_read_it() {
    let branches = "IFELSE c( leftIsClear c) i( turnLeft i) ELSE e( IFELSE c( not c( frontIsClear c) c) \
        i( turnRight i) ELSE e( move e) e)";
    for (python, body) in [
        (
            "```python\ndef run() -> None:\n\twhile(frontIsClear()): # go\n\n\t\tmove();\n\tputMarker()\n\nrun()\n```",
            "WHILE c( frontIsClear c) w( move w) putMarker",
        ),
        (
            "\u{feff}  def run():\r\n    for _ in range(25): move(); turnLeft()\r\n",
            "REPEAT R=25 r( move turnLeft r)",
        ),
        (
            "def run():\n if leftIsClear():\n  turnLeft()\n elif not (frontIsClear()):\n  turnRight()\n else: move()",
            branches,
        ),
        (
            "def run():\n if leftIsClear():\n  if frontIsClear():\n   move()\n else:\n  turnLeft()",
            "IFELSE c( leftIsClear c) i( IF c( frontIsClear c) i( move i) i) ELSE e( turnLeft e)",
        ),
    ] {
        assert_eq!(Program::from_python(python), Ok(crate::support::program(body)), "{python}");
    }
    let deep =
        (1..300).map(|depth| format!("{:depth$}if frontIsClear():\n", "")).collect::<String>();
    for (body, line, message) in [
        (" if frontIsClear() and leftIsClear():\n  move()", 2, "no `and`"),
        (" while frontIsClear() == False:\n  move()", 2, "comparison"),
        (" while True:\n  move()", 2, "found `True`"),
        (" move()\n return", 3, "found `return`"),
        (" for i in range(1, 4):\n  move()", 2, "expected `)`"),
        (" while frontIsClear():\n  move()\n else:\n  move()", 4, "found `else`"),
        ("  if frontIsClear():\n    move()\n   move()", 4, "indentation"),
        (" if frontIsClear():\n move()", 3, "an indented block"),
        (" move() move()", 2, "the end of the line"),
        (" move()\nmove()", 3, "the end of the program"),
        (&deep, 202, "nested at most"),
        (&" move()\n".repeat(9000), 8002, "at most 8000"),
    ] {
        let error = Program::from_python(&format!("def run():\n{body}")).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{error}");
    }
}
