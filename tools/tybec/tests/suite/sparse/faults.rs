//! Each faulty mesh, matrix or list gets a message that names the entry, at its line.

use super::{BEAM, STRIP, strip};

/// Runs `command` with one file replaced.
#[track_caller]
fn expect(command: &str, name: &str, text: &str, message: &str, place: &str) {
    let scratch = strip();
    scratch.write("beam.mtx", BEAM);
    scratch.write(name, text);
    let fault = scratch.run(command).fault();
    assert!(fault.contains(message) && fault.contains(place), "{fault}");
}

const EIT: &str = "tybec eit strip.msh --electrodes at.txt --ground 2";

#[test]
fn meshes() {
    for (from, to, message, line) in [
        ("5 1.1 1 0", "5 0.5 0.5 0", "element 3 is flat", 18),
        ("2 3 5\n5 2 2 1 1 3 60 5", "2 1 5\n5 2 2 1 1 3 60 9", "nothing joins element 5 to element 2", 20),
        ("3 60 5", "3 61 5", "element 5 has the node 61", 20),
        ("3 60 5", "5 2 3", "element 5 is a copy", 20),
        ("5 2 2 1 1 3 60 5", "5 3 2 1 1 3 60 5 2", "element 5 is neither", 20),
        ("9 5 5", "2 5 5", "two nodes 2", 8),
        ("2 1 0 0", "2 1 O 0", "`O` cannot be a node's y", 8),
        ("2.2 0", "2.2 1", "saved as binary", 2),
        ("2.2 0", "4 0", "version 4 ", 2),
        ("$Nodes\n7", "$Nodes\n6", "`$EndNodes` should be here", 12),
        ("$EndElements\n", "", "the file ends before", 20),
    ] {
        expect(EIT, "strip.msh", &STRIP.replace(from, to), message, &format!("strip.msh:{line}:"));
    }
}

#[test]
fn what_goes_with_a_mesh() {
    expect(EIT, "at.txt", "1\n9\n", "electrode 2 is off the mesh", "at.txt:2:");
    expect(EIT, "at.txt", "1\n4\n1\n", "electrode 3 is on the node of electrode 1", "at.txt:3:");
    expect(EIT, "at.txt", "1,4\n2,60\n", "a table with other columns", "at.txt:2:");
    expect(EIT, "at.txt", "#REF!\n1\n4\n", "`#REF!` is not a number", "at.txt:1:");
    expect(
        &format!("{EIT} --patterns p.csv"),
        "p.csv",
        "l,-1,0\n0,1,-1\n",
        "`l` is not a number",
        "p.csv:1:",
    );
    expect(EIT, "at.txt", "1\n", "no node for electrode 2", "at.txt");
    expect(&format!("{EIT}7"), "unused", "", "the ground is off the mesh", "27");
    expect(
        &format!("{EIT} --patterns p.csv"),
        "p.csv",
        "1,-1,0\n1,-1\n",
        "pattern 2 has 2 currents",
        "p.csv:2:",
    );
    expect(
        &format!("{EIT} --measured m.csv"),
        "m.csv",
        "1,2,3\n",
        "has 3 potentials, for 3 patterns",
        "m.csv",
    );
    expect(
        &format!("{EIT} --in sigma=s.csv"),
        "s.csv",
        "1\n1\n1\n-9\n",
        "not positive definite",
        "element 5",
    );
}

#[test]
fn matrices() {
    for (from, to, message, line) in [
        ("symmetric", "general", "it has the entry (2, 1), but no (1, 2)", 5),
        (
            "symmetric\n% a beam\n3 3 5\n",
            "general\n3 3 6\n1 2 -2\n",
            "entry (1, 2) is -2.0, and (2, 1) is -1.0",
            3,
        ),
        ("3 2 -1.5", "1 2 -1", "holds both (1, 2) and (2, 1)", 7),
        ("3 3 2\n", "3 1 2\n", "no entry (3, 3)", 3),
        ("3 2 -1.5", "4 2 -1.5", "no row 4", 7),
        ("-1.5", "-1,5", "more after the entry", 7),
        ("real", "complex", "the field `complex`", 1),
        ("3 3 5", "3 3 4000000000", "ends before entry 6", 8),
        ("3 3 5", "3 3 4", "more than 4 entries", 8),
    ] {
        expect(
            "tybec solve beam.mtx",
            "beam.mtx",
            &BEAM.replace(from, to),
            message,
            &format!("beam.mtx:{line}:"),
        );
    }
}

#[test]
fn values_that_cannot_be_solved_for() {
    let solve = "tybec solve beam.mtx --in b=1 --in a=a.txt";
    expect(
        &format!("{solve} --count 2"),
        "a.txt",
        "4 -1 4 -1.5 2 4 -1 4 -3 2",
        "of problem 2 is not positive definite",
        "row",
    );
    expect(&format!("{solve} --type float16"), "a.txt", "4 -1 4 -1.5 1e-9", "not positive definite", "row");
    expect(
        &format!("{solve} --type float16"),
        "a.txt",
        "1 0 1 -1 1.001",
        "as far as `float16` can tell",
        "row",
    );
    expect("tybec solve beam.mtx --max-ops 5", "unused", "", "and the limit is 5", "`--max-ops ");
}
