//! Programs, maps and grammars as people keep them, and `eval` as a co-process.

use crate::binary::{Scratch, co_process, fails, json_lines, karel, succeeds, with_input};
use crate::support::{fixture, program, repeated};
use karel_gpu::lang::{Program, ProgramFormat, TokenIds, read_policies, read_programs};
use rand::RngExt;
use serde_json::Value;
use std::io::{Read, Write};

const A: &str = "DEF run m( WHILE c( not c( markersPresent c) c) w( move turnLeft w) m)";
const B: &str = "DEF run m( REPEAT R=12 r( putMarker r) m)";

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn forms() -> Vec<String> {
    let clean = format!("{A}\n{B}\n");
    let log = |delimiter: &str, half: &str| {
        format!("num_evaluations|best_reward|best_program\r\n1|{half}|{A}\r\n9|1|\"{B}\"\r\n")
            .replace('|', delimiter)
    };
    vec![
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{A}\n\u{feff}{B}"),
        format!("\n\n{A}\n \t\n\n{B}\n\n"),
        format!("\"{A}\"\n\"{B}\""),
        format!("“{A}”, '{B}',"),
        format!("\"\"\"\n{A}\n\"\"\"\n`{B}`"),
        format!("```karel\n{clean}```\n"),
        clean.replace("( ", "(\n    "),
        format!("\"{}\"\n{B}", A.replace(' ', "\n  ")),
        format!("{A} {B}"),
        clean.replace([' ', '\n'], ""),
        clean.replace(' ', "  "),
        clean.replace(' ', "\u{a0}"),
        clean.to_uppercase(),
        clean.to_lowercase(),
        clean.replace("not c( markersPresent c)", "not(markersPresent)"),
        clean.replace("not c( markersPresent c)", "not ( markersPresent )").replace(' ', ""),
        format!("# two programs, \"quoted\"\n{A} // first\n{B} # second"),
        log(",", "0.5"),
        log(",", "\"0,5\""),
        log("\t", "0,5"),
        format!("\u{feff}sep=;\n{};;\r\n", log(";", "-0,5")),
        log(";", "5,0E-01").to_uppercase().lines().skip(1).collect::<Vec<_>>().join("\n"),
        format!(",task,\"best_program\",note\n0,Maze,{A},\"a, b\"\n1,Maze,{B},\n"),
        format!("Program\n{}", clean.replace("( ", "(\n ")),
        format!("note,program\n2\" gap,{A}\n3\" gap,{B},"),
        format!("#,program\n# a comment, {B}\n#N/A,{A}\n#2,{B}"),
        format!("space,first_program,best_program\nlatent,{B},{A}\nprogram,{A},{B}"),
        format!("\"num_evaluations,best_reward,best_program\"\n\"1,0.5,{A}\"\n\"2,1,{B}\""),
        format!("``` text\n{A} # one\u{b}{}", B.replace("m(", "m\n(")),
        format!("best_reward;best_program\n0,5;{A}\n{B}\n"),
        format!("[a],program\n1,{A}\n2,{B}"),
        format!("```json\n{{\"reward\": NaN,\n \"program\": \"{A}\"}}\n```\n{B}"),
        format!("a-1,{A}\n2,\"{B}\""),
        format!("```\n{A}\n{B}```"),
        format!("['{A}',\n '{B}']"),
        format!("[\"{A}\", \"{B}\",]"),
        format!("{{\"program\": \"{A}\"}}\n\n{{\"seed\": 1, \"best_program\": \"{B}\"}}"),
        serde_json::to_string_pretty(
            &serde_json::json!({ "Maze": [A], "more": [{ "program": B }] }),
        )
        .unwrap(),
        format!("def run():\n  while not markersPresent():\n\n    move()\n    turnLeft()\n{B}"),
        format!("{A}\n```python\ndef run():\n\tfor i in range(12): putMarker()\n```"),
    ]
}

/// Gives one byte at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let room = buffer.len().min(1);
        self.0.read(&mut buffer[..room])
    }
}

#[test]
fn every_form_gives_the_programs_of_the_clean_file() {
    let expected: Vec<Program> = [A, B].map(|text| text.parse().unwrap()).into();
    for text in forms() {
        for bytes in [text.as_bytes(), &utf16(&text)] {
            assert_eq!(
                read_programs(bytes).collect::<Result<_, _>>(),
                Ok(expected.clone()),
                "{text}"
            );
            assert_eq!(
                read_programs(Trickle(bytes)).collect::<Result<_, _>>(),
                Ok(expected.clone())
            );
        }
    }
}

#[test]
fn every_command_that_takes_programs_reads_a_searchs_own_log() {
    let folder = Scratch::new();
    let found =
        json_lines(folder.karel("search --task seeder --seeds 1 --budget 500 --json --out run"));
    for file in ["Seeder/seed_1.csv", "results.csv", "improvements.csv"] {
        let scored = json_lines(folder.karel(&format!("eval --task seeder --json run/{file}")));
        assert_eq!(scored.last().unwrap()["mean_return"], found[0]["best_return"]);
    }
    let again = "search --task seeder --seeds 2 --budget 1 --json --init run/results.csv";
    assert_eq!(json_lines(folder.karel(again))[0]["best_program"], found[0]["best_program"]);
    succeeds(folder.karel("show --task seeder run/results.csv"));
}

#[test]
fn a_fault_costs_one_entry_and_names_its_place() {
    for (text, line, column, message) in [
        ("DEF run m( jump m)", 1, 12, "found `jump`"),
        ("  DEF run m( move\n  jump\n move m)", 2, 3, "found `jump`"),
        ("DEF run m( jump\n  move\nm)", 1, 12, "found `jump`"),
        ("DEF run m( move", 1, 16, "the end of the input"),
        ("DEF run m( move m) move m)", 1, 20, "expected `DEF`"),
        ("DEF run m( IF c( not(frontIsClear c) i( move i) m)", 1, 35, "expected `)`"),
        ("1. DEF run m(\n  move\nm)", 1, 1, "expected `DEF`"),
        ("\"\"", 1, 2, "expected `DEF`"),
        ("\"DEF run m( move m)", 1, 2, "the closing \" is missing"),
        ("a,b,best_program\n1,0,5,DEF run m( move m)", 2, 1, "4 fields, and its header has 3"),
        ("program,program\nDEF run m( move m),DEF run m( move m)", 2, 1, "field 2 holds a program"),
        ("'Tis no program", 1, 2, "expected `DEF`"),
        ("a;program\n1;DEF run m( m)", 2, 14, "expected a statement"),
    ] {
        let read: Vec<_> = read_programs(format!("{text}\n\"{B}\"").as_bytes()).collect();
        let [Err(error), Ok(next)] = &read[..] else { panic!("{text}: {read:?}") };
        assert!(error.message.contains(message) && *next == B.parse().unwrap(), "{text}: {error}");
        assert_eq!((error.line, error.column), (line, column), "{text}");
    }
    let latin_1 = read_programs(&b"DEF run m(\xa0move m)"[..]).next().unwrap().unwrap_err();
    assert!(latin_1.message.contains("not UTF-8"));
}

#[test]
fn maps_and_grammars_get_the_same_care() {
    let folder = Scratch::new();
    let (maps, grammar) = (
        "#####\n#>.1#\n#####\n\n####\n#.1#\n#..#\n####\nrobot 1 1 S\n",
        "[statements]\nREPEAT = 0\n[limits]\ntokens = 20\n",
    );
    let search = |maps: &[u8], grammar: &[u8]| {
        folder.write("maps", maps);
        folder.write("grammar", grammar);
        succeeds(folder.karel(
            "sweep --task harvester --k 9 --restarts 9 --maps maps --grammar grammar --json",
        ))
        .0
    };
    let expected = search(maps.as_bytes(), grammar.as_bytes());
    let changes: [fn(&str) -> Vec<u8>; 8] = [
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', " \n\t ").into(),
        |text| text.replace(' ', "\u{a0} ").into(),
        |text| text.to_uppercase().into(),
        |text| text.to_lowercase().into(),
        |text| format!("```toml\n{text}```").into(),
        utf16,
    ];
    for change in changes {
        assert_eq!(search(&change(maps), &change(grammar)), expected);
    }
    assert!("# # # # #\n# > 10 #\n# # # # #".parse::<karel_gpu::world::Maps>().is_err());
    let spaced = maps.replace('#', "# ").replace('.', ". ").replace('>', "> ").replace('1', "1 ");
    let quoted: String = maps.lines().map(|line| format!("\"{line}\"\n")).collect();
    for maps in [spaced, quoted] {
        assert_eq!(search(maps.as_bytes(), grammar.replace(' ', "").as_bytes()), expected);
    }
}

#[test]
fn as_a_co_process_eval_answers_each_line_before_the_next() {
    let (child, mut input, mut output) = co_process(karel("eval --task seeder --json -"));
    let mut ask = |text: &str| {
        write!(input, "{text}").unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(ask("DEF run m( putMarker m)\n")["mean_return"], 1.0 / 36.0);
    for (line, bad) in
        (2..).zip(["DEF run m( jump m)\r\n", "hello\n", "DEF run m( move w)\n", "\"DEF run m(\"\n"])
    {
        let answer = ask(bad);
        assert!(answer["error"].is_string() && answer["line"] == line, "{answer}");
    }
    assert_eq!(ask("\nDEF run m(\n move\nm)\n\nDEF run")["mean_return"], 0.0);
    assert_eq!(ask(" m( pickMarker m)\n")["program"], "DEF run m( pickMarker m)");
    drop(input);
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8(ended.stderr).unwrap().contains("4 of 7 programs could not be read"));
}

#[test]
fn input_past_a_limit_is_refused_without_reading_on() {
    let last_error =
        |source: &mut dyn Read| read_programs(source).last().unwrap().unwrap_err().message;
    assert!(last_error(&mut std::io::repeat(b'x')).contains("longer than the limit of 16 MiB"));
    assert!(last_error(&mut std::io::repeat(0)).contains("binary data"));
    assert!(
        last_error(&mut b"DEF run m(".chain(std::io::repeat(b'\n'))).contains("at most 16 MiB")
    );
    let deep = format!("DEF run m( {} m)", repeated("move", 2, 200_000));
    fails(with_input(karel("eval --task maze"), deep), 1, "nested at most 200 deep");

    let idle = program(&repeated("REPEAT R=0 r( move r)", 19, 9)).to_string();
    for command in ["eval --task all --json", "show --task maze --json"] {
        assert!(!json_lines(with_input(karel(command), &idle)).is_empty());
    }
}

#[test]
fn the_stored_cases_give_their_programs_and_returns() {
    #[derive(serde::Deserialize)]
    struct Case {
        file: String,
        args: Vec<String>,
        programs: Vec<String>,
        returns: Vec<Vec<f64>>,
    }
    for line in std::fs::read_to_string(fixture("wild/cases.jsonl")).unwrap().lines() {
        let Case { file, args, programs, returns } = serde_json::from_str(line).unwrap();
        let mut command = karel(&args.join(" "));
        command.arg(fixture("wild").join(&file));
        let rows = json_lines(command);
        assert_eq!(
            rows.iter().map(|row| row["program"].as_str().unwrap()).collect::<Vec<_>>(),
            programs,
            "{file}"
        );
        for (row, expected) in rows.iter().zip(returns) {
            let is_near = |(state, value): (usize, &f64)| {
                (row["returns"][state].as_f64().unwrap() - value).abs() < 1e-8
            };
            assert!(expected.iter().enumerate().all(is_near), "{file}");
        }
    }
}

#[test]
fn a_reply_names_each_repair_and_each_program_that_it_passes_over() {
    let reply = format!(
        "Sure! Here's my first try: `{A}`.\n\n```\nDEF run m( jump m)\n```\n**Better:**\n\
         DEF run m( IF c( frontIsClear c) i( move i) ELSE e( turnLeft e) m)\n\
         ```python\ndef run():\n    for i in range(25):\n        putMarker()\n```\nGood luck.\n\
         def run():\n    if frontIsClear() and leftIsClear():\n        move()\n"
    );
    let (printed, notes) = succeeds(with_input(
        karel("simplify --task maze --states 1 --json --format reply"),
        &reply,
    ));
    let originals =
        printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["original"].take());
    let mended = "DEF run m( IFELSE c( frontIsClear c) i( move i) ELSE e( turnLeft e) m)";
    assert_eq!(originals.collect::<Vec<_>>(), [A, mended, &B.replace("12", "25")]);
    for note in [
        "passed over: standard input: line 4,",
        "repaired: standard input: line 7,",
        "passed over: standard input: line 15,",
    ] {
        assert!(notes.contains(note), "{notes}");
    }
    fails(with_input(karel("eval --task maze"), &reply), 1, "give --format reply");
    fails(
        with_input(karel("eval --task maze --format reply"), "I cannot help."),
        1,
        "holds no program",
    );
}

#[test]
fn token_ids_are_read_only_in_a_vocabulary_that_is_named() {
    let expected = [A, B].map(|text| text.parse::<Program>().unwrap());
    for (format, vocabulary) in [
        (ProgramFormat::LeapsIds, TokenIds::Leaps),
        (ProgramFormat::ProgPoliciesIds, TokenIds::ProgPolicies),
    ] {
        let [a, b] =
            expected.each_ref().map(|program| format!("{:?}", vocabulary.of(program).unwrap()));
        let bare = format!("{a}\n{b}").replace(['[', ']', ','], "");
        for text in [
            format!("{a}\r\n{b}"),
            format!("[{a},\n {b}]"),
            format!("tensor({a})\ntensor({b})"),
            bare,
        ] {
            let read = read_policies(text.as_bytes(), format, false)
                .map(|read| read.unwrap().0[0].clone());
            assert_eq!(read.collect::<Vec<_>>(), expected, "{text}");
            assert!(
                read_programs(text.as_bytes())
                    .next()
                    .unwrap()
                    .unwrap_err()
                    .message
                    .contains("leaps-ids"),
                "{text}"
            );
        }
    }
}

#[test]
fn no_damage_to_a_file_makes_a_reader_panic_or_run_on() {
    let rng = &mut crate::support::rng(18);
    for text in forms() {
        let mut characters: Vec<char> = text.chars().collect();
        for _ in 0..60 {
            let place = rng.random_range(0..characters.len());
            let others =
                ['"', '[', '{', ']', ',', '\n', '\r', ' ', '`', 'é', '\u{a0}', ':', '#', ')', '\''];
            match rng.random_range(0..others.len() + 4) {
                index if index < others.len() => characters.insert(place, others[index]),
                _ => drop(characters.remove(place)),
            }
            let text = String::from_iter(&characters);
            for &format in <ProgramFormat as strum::VariantArray>::VARIANTS {
                assert!(
                    read_policies(text.as_bytes(), format, place % 2 == 0)
                        .nth(text.len())
                        .is_none(),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn no_program_is_cut_short_joined_or_dropped_in_silence() {
    let (a, b) = (format!("{A:?}"), format!("{B:?}"));
    for (format, text, lengths) in [
        (ProgramFormat::Reply, "```\ndef run():\n    move()\nturnLeft()\n```".into(), vec![None]),
        (
            ProgramFormat::Reply,
            format!("So: def run():\n  move()\n  # {A}\n  move()\nDone."),
            vec![Some(6)],
        ),
        (
            ProgramFormat::Reply,
            "def main():\n  move()\n`DEF m( move m)`\nrun m( move m)\nDEF\nrun m( move m)".into(),
            vec![None, None, None, Some(5)],
        ),
        (
            ProgramFormat::Auto,
            format!("[{{\"program\": null}}, {{\"program\": {b}}}]"),
            vec![None, Some(9)],
        ),
        (
            ProgramFormat::Auto,
            format!("[[{a}, {b}], [{b}]]\n[{b}, {b}]"),
            vec![Some(24), Some(9), Some(18)],
        ),
    ] {
        let tokens = read_policies(text.as_bytes(), format, true)
            .map(|read| Some(read.ok()?.0.iter().map(Program::token_count).sum::<usize>()));
        assert_eq!(tokens.collect::<Vec<_>>(), lengths, "{text}");
    }
}
