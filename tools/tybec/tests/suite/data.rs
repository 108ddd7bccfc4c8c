//! Data files, as people really save them.

use crate::support::{Scratch, example, kernel};

fn adder() -> Scratch {
    Scratch::with(
        "design.tirl",
        kernel(
            3,
            &[("a", "i16"), ("b", "i16")],
            &[("y", "i16")],
            "%gain = alloca i16  i16 %y = fma i16 %a, %gain, %b",
        ),
    )
}

const SUMS: &str = "y\n12\n-16\n1006\n";

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\n1\t10\r\n2\t-20\r\n3\t1000\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tables: [&[u8]; 11] = [
        b"a,b\n1,10\n2,-20\n3,1000\n",
        b"\xef\xbb\xbfa,b\r\n1,10\r\n2,-20\r\n3,1000",
        b"B;A\n10;1\n-20;2\n1000;3\n",
        b"Run 7: a and b at 20 \xb0C\n\na, b\n1, 10\n\n2, -20\n,\n3, 1000\n\n",
        b"\"\",\"a\",\"b\",\"note\"\n0,1,10,x\n1,2,-20,\"y, z\"\n2,3,1000,\n",
        b"# a b\n1.000000e+00 1.0D+01\n2.0   -20.0\n+3 0x3e8\n",
        b"a,b,\n1,10,\n2,-20,\n3,1000,\n",
        b"a,b\r1,10\r2,-20\r3,1000\r",
        b"sep=;\na;b\n1;10\n# checked\n2;-20\n3;1000\n",
        b"a|b\n1|10\n2|-20\n3|1000\n",
        &utf16,
    ];
    for table in tables {
        let scratch = adder();
        scratch.write("in.csv", table);
        assert_eq!(
            scratch.run("tybec run --in in.csv --in gain=2").success(),
            SUMS,
            "{}",
            String::from_utf8_lossy(table)
        );
    }
}

#[test]
fn bare_values_may_be_laid_out_in_any_way() {
    for values in [
        "1\n2\n3\n",
        "1, 2, 3",
        "samples\r\n1\r\n2\r\n3\r\n",
        "# made today\n1 2\n3\n",
        "t,a\n7,1\n8,2\n9,3\n",
    ] {
        let scratch = adder();
        scratch.write("a.txt", values);
        scratch.write("rest.csv", "b,gain\n10,2\n-20,\n1000,\n");
        assert_eq!(scratch.run("tybec run --in a=a.txt --in rest.csv").success(), SUMS, "{values}");
    }
}

#[test]
fn faulty_data_is_pointed_at() {
    let faults = [
        ("a,b\n1,10\n2,40000\n3,0\n", "in.csv:3:3", "40000 does not fit `i16`"),
        ("a,b\n1,10\n2.5,0\n3,0\n", "in.csv:3:1", "not whole"),
        ("a;b\n1;1,000\n2;0\n3;0\n", "in.csv:2:3", "thousands or decimals"),
        ("a,b\n1,1,000\n2,0\n3,0\n", "in.csv:2:1", "more than the header"),
        ("a,b\n1,10\n,0\n3,0\n", "in.csv:3:1", "no value in this row"),
        ("a,b,a\n1,1,1\n", "in.csv:1:1", "two columns"),
        ("1,10\n2,0\n3,0\n", "in.csv:1:1", "no header"),
        ("a,b\n1,10\n2,0\n", "`in.csv` has 2 values for `a`", "takes 3"),
        ("a\n1\n2\n3\n", "no data for `b`", "--in b=FILE"),
    ];
    for (table, place, cause) in faults {
        let scratch = adder();
        scratch.write("in.csv", table);
        let error = scratch.run("tybec run --in in.csv --in gain=2").fault();
        assert!(error.contains(place) && error.contains(cause), "{table}\n{error}");
    }
    assert!(adder().run("tybec run --in gian=2").fault().contains("did you mean `gain`?"));
    assert!(adder().run("tybec run --in a=1 --in a=2").fault().contains("given twice"));
}

#[test]
fn endless_data_is_never_guessed_at() {
    let scratch = Scratch::with("fir.tirl", example("fir"));
    for (values, cause) in [
        ("1,200\n35\n", "separators in them"),
        ("0 5\n1 7\n", "rows of a table"),
        ("NaN\n3\n", "not a number"),
    ] {
        scratch.write("adc.txt", values);
        assert!(scratch.run("tybec run --in adc=adc.txt").fault().contains(cause), "{values}");
    }
}

/// Version 1.0 of NumPy's format.
fn npy(description: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': '{description}', 'fortran_order': {fortran}, 'shape': ({shape}), }}")
    );
    [b"\x93NUMPY\x01\x00", &[118, 0][..], header.as_bytes(), data].concat()
}

#[test]
fn arrays_of_any_layout_are_read_in_c_order() {
    let scratch =
        Scratch::with("design.tirl", kernel(6, &[("a", "i16")], &[("y", "i16")], "i16 %y = neg i16 %a"));
    let doubles: Vec<u8> = [1.0f64, 2.0, 3.0, 4.0, 5.0, 6.0].iter().flat_map(|x| x.to_le_bytes()).collect();
    let arrays = [
        npy("|u1", "False", "2, 3", &[1, 2, 3, 4, 5, 6]),
        npy("|i1", "True", "2, 3", &[1, 4, 2, 5, 3, 6]),
        npy(">i2", "False", "6,", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6]),
        npy("<f8", "False", "6,", &doubles),
    ];
    for array in arrays {
        scratch.write("a.npy", array);
        scratch.run("tybec run --in a=a.npy -o out --out-format npy").success();
        let written = std::fs::read(scratch.path().join("out/y.npy")).unwrap();
        assert!(
            String::from_utf8_lossy(&written).contains("'<i2'")
                && written.ends_with(&[255, 255, 254, 255, 253, 255, 252, 255, 251, 255, 250, 255])
        );
    }
    for (array, cause) in [
        (npy("<u2", "False", "6,", &[0, 0, 0, 128, 0, 0, 0, 0, 0, 0, 0, 0]), "at element 1"),
        (npy("<i4", "False", "999999999999,", &[]), "cut short"),
    ] {
        scratch.write("a.npy", array);
        assert!(scratch.run("tybec run --in a=a.npy").fault().contains(cause));
    }
}

#[test]
fn wide_integers_survive_an_array() {
    let scratch =
        Scratch::with("design.tirl", kernel(1, &[("a", "i100")], &[("y", "i100")], "i100 %y = neg i100 %a"));
    scratch.run("tybec run --in a=1e25 -o out --out-format npy").success();
    assert_eq!(scratch.run("tybec run --in a=out/y.npy").success(), format!("y\n1{}\n", "0".repeat(25)));
}

fn copier(ty: &str, count: usize) -> Scratch {
    Scratch::with(
        "design.tirl",
        kernel(count, &[("x", ty)], &[("y", ty)], &format!("{ty} %y = load {ty} %x")),
    )
}

#[test]
fn floats_and_fixed_point_read_back_from_text_and_from_arrays() {
    let specials = "x\r\nNaN\r\n-Inf\r\ninfinity\r\n-0\r\n1.5D+00\r\n0x1p-14\r\n";
    for ty in ["float16", "float24", "float32", "float64", "float_e15m112"] {
        let scratch = copier(ty, 7);
        scratch.write("x.csv", format!("{specials}0.1\r\n"));
        let printed = scratch.run("tybec run --in x.csv").success();
        let lines: Vec<&str> = printed.lines().collect();
        assert_eq!(lines[1..5], ["nan", "-inf", "inf", "-0.0"], "{ty}");
        assert_eq!([5, 6].map(|line| lines[line].parse::<f32>().unwrap()), [1.5, 2f32.powi(-14)], "{ty}");
        scratch.write("again.txt", &printed[2..]);
        assert_eq!(scratch.run("tybec run --in x=again.txt").success(), printed);
        let stored = scratch.run("tybec run --in x.csv -o . --out-format npy");
        if ty == "float_e15m112" {
            assert!(stored.fault().contains("no NumPy type"));
        } else {
            assert_eq!(scratch.run("tybec run --in x=y.npy").success(), printed);
        }
    }
    let scratch = copier("fix_i4f4", 3);
    scratch.write("x.txt", "0.1\n-0.1\n-8\n");
    scratch.run("tybec run --in x=x.txt -o . --out-format npy").success();
    assert_eq!(scratch.run("tybec run --in x=y.npy").success(), "y\n0.0625\n-0.125\n-8\n");
}

#[test]
fn a_real_that_does_not_fit_is_refused() {
    for (ty, value, range) in [
        ("float16", "70000", "-65504.0 to 65504.0"),
        ("float32", "1e39", "3.4028235e+38"),
        ("fix_i4f4", "8", "-8 to 7.9375"),
    ] {
        let error = copier(ty, 1).run(&format!("tybec run --in x={value}")).fault();
        assert!(error.contains("does not fit") && error.contains(range), "{error}");
    }
    assert!(copier("fix_i4f4", 1).run("tybec run --in x=nan").fault().contains("is not a number"));
}

#[test]
fn a_decimal_comma_is_read_unless_it_could_mark_thousands() {
    let scratch = copier("float32", 3);
    scratch.write("x.csv", "x;note\n1,5;a\n-0,125;b\n2,5E-1;c\n");
    assert_eq!(scratch.run("tybec run --in x.csv").success(), "y\n1.5\n-0.125\n0.25\n");
    scratch.write("x.csv", "x;note\n1,5;a\n2,125;b\n3;c\n");
    assert!(scratch.run("tybec run --in x.csv").fault().contains("thousands or decimals"));
}
