//! `report` and `reproduce`.

use crate::binary::{Scratch, fails, json_lines, succeeds};
use karel_gpu::experiment::Estimate;
use serde_json::json;

const SEARCH: &str = "search --task seeder,snake --seeds 1..4 --budget 300 --json --out";

#[test]
fn tables_and_curves_hold_the_runs_means() {
    let folder = Scratch::new();
    let seeds = json_lines(folder.karel(&format!("{SEARCH} hc")));
    succeeds(folder.karel(&format!("{SEARCH} random --method random")));
    let seeder: Estimate =
        seeds[..4].iter().map(|seed| seed["best_return"].as_f64().unwrap()).collect();
    let (mean, error) = (seeder.mean(), seeder.standard_error().unwrap());

    let first_row = &json_lines(folder.karel("report hc random --json"))[0];
    assert_eq!(first_row["columns"], json!(["Task", "hc", "random"]));
    assert_eq!(first_row["row"][1], json!({"mean": mean, "standard_error": error}));
    assert!(
        folder.read("report/tables.md").contains(&format!("| Seeder | {mean:.3} ± {error:.3} |"))
    );
    assert!(
        folder
            .read("report/tables.tex")
            .contains(&format!(r"Seeder & ${mean:.3} \pm {error:.3}$ &"))
    );
    let (low, high) = seeder.interval().unwrap();
    assert!(
        folder
            .read("report/learning-curves.csv")
            .contains(&format!("\nhc,Seeder,300,{mean},{low},{high}\n"))
    );
}

#[test]
#[cfg(unix)]
fn names_stay_text_in_every_format() {
    const NAME: &str = r#"=1+1 <script>&"x" \input{y}_$%|#"#;
    let folder = Scratch::new();
    let runs = [
        (SEARCH, NAME.to_owned()),
        ("sweep --task maze --k 2,5 --restarts 9 --out", format!("{NAME}\u{1}\n2")),
        ("sweep --task maze --k 2 --restarts 1 --out", "one climb".into()),
        ("similarity --chains 9 --out", format!("{NAME}3")),
    ];
    let mut report = folder.karel("report");
    for (arguments, name) in &runs {
        let mut command = folder.karel(arguments);
        command.arg(name);
        succeeds(command);
        report.arg(name);
    }
    succeeds(report);

    for figure in ["learning-curves", "convergence", "similarity"] {
        let svg = folder.read(&format!("report/{figure}.svg"));
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(
            document.descendants().any(|node| node.text().is_some_and(|text| text.contains(NAME)))
        );
        assert!(
            std::fs::read(folder.path(&format!("report/{figure}.png")))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
        let mut rows =
            csv::Reader::from_path(folder.path(&format!("report/{figure}.csv"))).unwrap();
        assert!(rows.records().next().unwrap().unwrap()[0].starts_with(&format!("'{NAME}")));
    }
    let page = folder.read("report/index.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("src="));
    assert_eq!(page.matches("<svg").count(), 3);
    let latex =
        r#"=1+1 \textless{}script\textgreater{}\&"x" \textbackslash{}input\{y\}\_\$\%\textbar{}\#"#;
    assert!(folder.read("report/tables.tex").contains(latex));
    assert!(
        folder.read("report/tables.md").contains(r#"=1+1 \<script\>\&"x" \\input{y}\_\$%\|\#"#)
    );
}

#[test]
fn a_report_replaces_an_earlier_one_and_nothing_else() {
    let folder = Scratch::new();
    succeeds(folder.karel("sweep --task maze --k 2 --restarts 3 --out a"));
    succeeds(folder.karel("similarity --chains 1 --mutations 1 --out b"));
    succeeds(folder.karel("report a --out r"));
    folder.write("r/profile.csv", "mine");
    succeeds(folder.karel("report b --out r"));
    assert_eq!(folder.read("r/profile.csv"), "mine");
    assert!(folder.path("r/similarity.png").exists() && !folder.path("r/convergence.png").exists());
    folder.write("r/index.html", "mine");
    fails(folder.karel("report a --out r"), 1, r#"r: it holds "index.html" and is no report"#);
    fails(folder.karel("profile --out r"), 1, "no report");
    assert_eq!(folder.read("r/index.html"), "mine");
}

#[test]
fn a_quick_reproduction_covers_every_preset() {
    let folder = Scratch::new();
    let printed = succeeds(folder.karel("reproduce --quick --hprl-model wide")).0;
    assert_eq!(printed.matches("\n## ").count() + 1, 17);
    for latent in [
        "Published HPRL",
        "Decoded start",
        "Latent, sigma 0.25",
        "cebs-k64",
        "100 together",
        "The model is built-in",
    ] {
        assert!(printed.contains(latent), "{latent}");
    }
    let has_burn = cfg!(feature = "latent");
    assert_eq!(printed.contains("HPRL has the model built-in wide"), has_burn);
    for run in ["hprl", "cem-from-programs", "cebs-from-programs", "from-encoded"] {
        assert_eq!(printed.contains(&format!("{run}, ")), has_burn, "{run}");
        assert_eq!(
            printed.contains(&format!("The run {run} is left out, since")),
            !has_burn,
            "{run}"
        );
    }
    assert_eq!(printed.matches("Quick run: ").count(), 6);
    let row = printed.lines().find(|line| line.starts_with("| DoorKey")).unwrap();
    assert!(row.contains("0.84 ± 0.02"), "{row}");
    for file in [
        "table-4.1/tables.tex",
        "figure-4.1/learning-curves.svg",
        "figure-4.2/learning-curves.png",
        "figure-4.3/similarity.svg",
        "figure-4.4/convergence.svg",
        "figure-4.5/convergence.svg",
        "appendix-c/index.html",
    ] {
        assert!(folder.path("reproduction-quick").join(file).exists(), "{file}");
    }
}
