//! `tybec explore`, and `--html`.

use serde_json::Value as Json;

use crate::support::{Outcome, Scratch, example};

fn ewgt(variant: &Json) -> f64 {
    variant["ewgt"].as_f64().unwrap()
}

fn rebuilt(scratch: &Scratch, variant: &Json) -> Json {
    let flags = variant["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
    Outcome::of(scratch.command("tybec").args(["--cost", "--json"]).args(flags)).json()
}

/// A device that a few lanes fill.
fn small(name: &str) -> Scratch {
    let scratch = Scratch::with("design.tirl", example(name));
    scratch.write(
        "small.toml",
        "name = 'small'\nlike = 'ecp5-25f'\n[capacity]\nluts = 4000\nffs = 4000\ndsps = 20",
    );
    scratch
}

#[test]
fn the_pick_is_within_a_twentieth_of_the_best_of_all_builds() {
    for (name, flags) in
        [("heat", "--iterations 6 --max-lanes 6"), ("fir", "--max-lanes 5"), ("sobel", "--max-lanes 20")]
    {
        let scratch = small(name);
        let report = scratch
            .run(&format!("tybec explore --json --device small.toml --clocks 100,125,150 {flags}"))
            .json();
        let (best, variants) = (&report["best"], report["variants"].as_array().unwrap());
        let contenders = variants
            .iter()
            .filter(|variant| variant["luts"].as_u64() < Some(8000) && ewgt(variant) > ewgt(best) / 2.0);
        let built =
            contenders.map(|variant| rebuilt(&scratch, variant)).filter(|built| built["fits"] == true);
        let fastest = built.map(|built| ewgt(&built)).fold(0.0, f64::max);
        assert!((0.95 * fastest..=fastest).contains(&ewgt(best)), "{name}: {best} against {fastest}");
    }
}

#[test]
fn the_flags_build_what_was_reported() {
    let scratch = small("heat");
    let flags = "-D ROWS=40 --device small.toml --board ulx3s --data host --iterations 12 --until change<=3 --check-every 4 \
        --feed next=plate --skip hoist --reset-low --configurations 2 --reconfiguration-time 0.001 --top other";
    let report = scratch.run(&format!("tybec explore --json {flags}")).json();
    let (best, variants) = (&report["best"], report["variants"].as_array().unwrap());
    let built = rebuilt(&scratch, best);
    let shared =
        best.as_object().unwrap().iter().filter(|(key, _)| !["built", "pareto", "flags"].contains(&&key[..]));
    shared.for_each(|(key, value)| assert_eq!(&built[key], value, "{key}"));
    assert_eq!((&best["chain"], &report["wall"]), (&4.into(), &"host".into()));

    let fitting: Vec<&Json> = variants.iter().filter(|variant| variant["fits"] == true).collect();
    let share = |variant: &Json| {
        let capacities = [("luts", 4000.0), ("ffs", 4000.0), ("dsps", 20.0), ("brams", 56.0)];
        capacities.map(|(key, all)| variant[key].as_f64().unwrap() / all).into_iter().fold(0.0, f64::max)
    };
    for variant in &fitting {
        let covers = |other: &&Json| {
            other["pareto"] == true && ewgt(other) >= ewgt(variant) && share(other) <= share(variant)
        };
        assert!(fitting.iter().any(covers), "{variant}");
        assert!(ewgt(variant) <= ewgt(best));
    }
}

#[test]
fn a_chain_moves_the_dram_wall() {
    let scratch = Scratch::with("design.tirl", example("heat"));
    let best = |flags: &str| {
        let problem = "-D ROWS=1024 -D COLS=1024 --board arty-a7 --iterations 120";
        scratch.run(&format!("tybec explore --json {problem} {flags}")).json()["best"].clone()
    };
    let (lanes_alone, chained) = (best("--chain 1"), best(""));
    assert_eq!(lanes_alone["limit"], "dram");
    assert!(ewgt(&chained) >= 2.0 * ewgt(&lanes_alone), "{chained}");
}

#[test]
fn the_report_names_the_wall_and_is_the_same_on_any_number_of_threads() {
    let cases = [
        ("fir", "--multipliers dsp", "more DSPs"),
        ("biquad", "--max-lanes 4", "a recurrence that cannot widen"),
        ("gamma", "--max-lanes 2", "the end of the sweep"),
        ("sobel", "--board ulx3s", "DRAM bandwidth"),
        ("wave", "--clock 60 --max-lanes 1 --units 64", "no variant fits"),
    ];
    for (name, flags, words) in cases {
        let scratch = small(name);
        let [one, many] = ["1", "5"].map(|threads| {
            let mut command = scratch.command("tybec");
            Outcome::of(
                command
                    .args(["explore", "--device", "small.toml"])
                    .args(flags.split(' '))
                    .env("RAYON_NUM_THREADS", threads),
            )
            .success()
        });
        assert!(one == many && one.contains(words), "{one}{many}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn the_leaders_are_synthesised_through_the_launcher() {
    let scratch = Scratch::with("design.tirl", example("prefix_sum"));
    // It prints lines of its own, as a cluster's does, and loses the job that would have won.
    scratch.write(
        "launch.sh",
        "echo queued; case \"$*\" in *'--lanes 3'*) exit 7;; esac; \"$@\"; echo released",
    );
    let mut command = scratch.command("tybec");
    command
        .args("explore --json --max-lanes 3 --clock 100 --synth 3 --no-route --launcher".split(' '))
        .arg("sh launch.sh");
    let outcome = Outcome::of(&mut command);
    assert!(outcome.stderr.contains("`--lanes 3 --clock 100` is left out"), "{}", outcome.stderr);
    let report = outcome.json();
    let measured = report["variants"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|variant| variant["actual"]["ffs"].as_u64() > Some(30));
    assert_eq!((measured.count(), &report["best"]["lanes"]), (2, &2.into()));
}

#[test]
fn a_page_stands_alone_and_keeps_users_text_as_text() {
    let (name, hostile) = ("<img src=x>.tirl", "</code><script>alert('&')</script>");
    let scratch = Scratch::with(name, example("heat").replace("; One step", &format!("; {hostile}")));
    scratch.write("chip.toml", "like = 'ecp5-25f'\nname = '<marquee>'");
    for command in ["--cost --lanes 2", "explore"] {
        let flags = "--html pages/page.html --board ulx3s --device chip.toml -D NOTE=<marquee>";
        scratch.run(&format!("tybec {command} {flags}")).success();
        let page = scratch.read("pages/page.html");
        for part in [
            "DRAM wall",
            "host wall",
            "Pareto front",
            "Region 1",
            "div i24 %all, 5",
            "&lt;script&gt;",
            "&lt;img src=x&gt;",
        ] {
            assert!(page.contains(part), "{command}: {part}");
        }
        assert!(
            ["<script", "<img", "<marquee", "href=", "url(", "NaN"].iter().all(|part| !page.contains(part)),
            "{command}"
        );
    }
    assert!(
        scratch
            .run("tybec --cost --device chip.toml --html chip.toml")
            .fault()
            .contains("would destroy an input")
    );
}
