use super::{assert_fault, parse};
use crate::Filter;
use crate::Kind::{Limit, NotLinear, Other, Syntax, UnknownName};

/// The rows, with `a` for the first input.
fn rows(filter: &Filter) -> String {
    let row = |row: &crate::matrix::Form| {
        let inputs = row.columns().map(|input| char::from(b'a' + input as u8));
        inputs.chain(row.inverted.then_some('1')).chain((*row == Default::default()).then_some('0')).collect()
    };
    filter.matrix.rows.iter().map(row).collect::<Vec<String>>().join(" ")
}

fn firing(push: usize, members: &str, body: &str) -> String {
    format!(
        "bit->bit filter F {{ {members} work pop 3 push {push} {{ bit a = pop(), b = pop(), c = pop(); {body} }} }}"
    )
}

#[test]
fn whatever_is_linear_may_be_written_as_people_write_it() {
    for (members, body, expected) in [
        ("", "push(a ^ b); push(~c); push(!a); push(1); push(b ^ b);", "ab c1 a1 1 0"),
        ("", "push((a + b + c) % 2); push((a - b) & 1); push(1 - a); push((bit)(a + b));", "abc ab a1 ab"),
        ("", "push(a != b); push(a == b); push(c == 1); push(c > 0); push(a & a); push(a | ~a);", "ab ab1 c c a 1"),
        ("", "int x = a | b << 1 | c << 2; x ^= x >> 1; for (int i = 0; i < 3; i++) push(x >> i & 1);", "ab bc c"),
        ("", "int x = 4 * a + 2 * b + c; push(x / 4); push(x % 2); push(x * 9 >> 4 & 1);", "a c b"),
        ("", "if (a) b ^= 1; push(b); push(c ? !a : a); if (b == 0) push(1); else push(0);", "ab ac ab1"),
        ("", "push(true && a); push(false || b); push(0 && a & b);", "a b 0"),
        ("int[4] gray = {0, 1, 3, 2};", "int g = gray[a + 2 * b]; push(g & 1); push(g >> 1);", "ab b"),
        ("bit[2][3] g = {{1, 0, 1}, {0, 1, 1}};", "for (int r = 0; r < 2; r++) push(g[r][0] * a ^ g[r][1] & b ^ g[r][2] & c);", "ac bc"),
        ("bit t[3]; init { t[1] = 1; }", "push(t[0] & a); push(t[1] & b);", "0 b"),
        ("bit[2] scratch;", "scratch[0] = b; scratch[1] = a; push(scratch[0]); push(scratch[1]);", "b a"),
        ("int n = 1; bit f(bit x) { return x ^ n; } void g(bit x) push 1 { push(f(x)); }", "int n = 0; g(a);", "a1"),
        ("", "int i = 0; do { if (++i == 2) continue; if (i > 3) break; push(a); } while (true); push(i-- == 4);", "a a 1"),
        // The remainder of a x^5 + b x^4 + c x^3 by x^3 + x + 1.
        (
            "",
            "bit[3] m = {a, b, c}; int crc = 0;
             for (int i = 0; i < 3; i++) { if ((crc >> 2 ^ m[i]) != 0) crc = crc << 1 & 7 ^ 3; else crc = crc << 1 & 7; }
             for (int i = 2; i >= 0; i--) push(crc >> i & 1);",
            "ab abc ac",
        ),
    ] {
        assert_eq!(rows(&parse(&firing(expected.split(' ').count(), members, body))), expected, "{body}");
    }
}

#[test]
fn streams_nest_and_take_parameters() {
    let text = "static { int HALF = 2; }
        bit->bit splitjoin Reverse(int n) {
          split roundrobin(n / HALF);
          for (int i = 0; i < 2; i++) if (n > 2) add Reverse(n / 2); else add Identity<bit>();
          join roundrobin;
        }
        bit->bit pipeline Top(int n) {
          add Reverse(n);
          add bit->bit filter { work pop 1 push 1 { push(pop() ^ n / 8); } }
        }";
    assert_eq!(rows(&Filter::parse(text, &[], &[("n", 8)]).unwrap()), "a1 e1 c1 g1 b1 f1 d1 h1");
    let padded = "splitjoin Pad { split roundrobin(2, 0); add Identity<bit>;
        add void->bit filter { work push 1 { push(1); } }; join roundrobin(2, 1); }";
    assert_eq!(rows(&parse(padded)), "a b 1");
}

#[test]
fn each_part_fires_as_soon_as_it_can() {
    let filter = parse(
        "pipeline P { add filter { work pop 1 push 2 { push(peek(0)); push(pop()); } }
                      add filter { work pop 3 push 1 { push(pop()); pop(); pop(); } } }",
    );
    assert_eq!([0, 1, 2, 3, 4, 5].map(|bits| filter.output_bits(bits)), [0, 0, 1, 2, 2, 3]);
}

#[test]
fn a_fault_is_shown_at_its_cause() {
    let read = |text: &str| Filter::parse(text, &[], &[]);
    for (members, body, kind, message) in [
        ("", "bit x = a «&» b; push(x ^ c);", NotLinear, "non-linear"),
        ("", "push(a «||» b);", NotLinear, "non-linear"),
        ("", "push((a «+» b) >> 1);", NotLinear, "non-linear"),
        ("", "if («a») push(b); else push(c);", NotLinear, "non-linear"),
        ("bit[4] s = {0, 0, 0, 1};", "push(s[«a | b << 1»]);", NotLinear, "non-linear"),
        ("", "if («a») push(b);", NotLinear, "how many bits"),
        ("", "while («a») push(b);", NotLinear, "depends on the stream"),
        ("bit «last»;", "push(a ^ last); last = a;", NotLinear, "carries state"),
        ("bit[3] «r»;", "push(r[2]); r[2] = r[1]; r[1] = r[0]; r[0] = a;", NotLinear, "carries state"),
        (
            "int «phase»;",
            "if (phase == 0) push(a); else push(b); phase = 1 - phase;",
            NotLinear,
            "carries state",
        ),
        ("", "push(«a << 1»);", Other, "a bit is 0 or 1"),
        ("", "push(«peek(0)»);", Other, "declares only 3"),
        ("int[2] t = «{1, 2, 3}»;", "", Other, "3 elements, for an array of 2"),
        ("int[2] t;", "push(t[«2»]);", Other, "index is 2"),
        ("", "push(1 «/» 0);", Other, "divides by zero"),
        ("", "push(«A»);", UnknownName, "no variable `A`"),
        ("int g = «0133»;", "", Syntax, "octal or decimal"),
        ("", "push(a) «push»(b);", Syntax, "expected `;`"),
        ("«float» x;", "", Syntax, "expected a field"),
    ] {
        assert_fault(&firing(1, members, body), kind, message, read);
    }
    let half = "filter Half { work pop 2 push 1 { push(pop()); pop(); } }";
    for (text, kind, message) in [
        ("filter F { work pop 1 push «2» { push(pop()); } }", Other, "calls `push` 1 times"),
        ("«int»->int filter F { }", Syntax, "a stream of `int`"),
        ("«/*» filter", Syntax, "never ends"),
        ("", Syntax, "expected `filter`"),
        ("pipeline P { add «Q»; }", UnknownName, "no stream `Q`"),
        ("pipeline P(int «n») { add Identity<bit>; }", Other, "nothing gives `n`"),
        ("splitjoin S { «add» Identity<bit>; }", Other, "out of place"),
        (
            &format!(
                "splitjoin S {{ split duplicate; add Identity<bit>; add «Half»; join roundrobin; }} {half}"
            ),
            Other,
            "branch 2",
        ),
        (&format!("{half} pipeline «P» {{ add Identity<bit>; }}"), Other, "either `Half` or `P`"),
    ] {
        assert_fault(text, kind, message, read);
    }
}

#[test]
fn limits_hold() {
    let read = |text: &str| Filter::parse(text, &[], &[]);
    let dense = "filter F { work pop 2048 push 2048 { bit x = 0; for (int i = 0; i < 2048; i++) push(x ^= pop()); } }";
    let doubling = "pipeline P { for (int i = 0; i < 99; i++) add filter { work pop 1 push 2 { push(0); push(pop()); } } }";
    for (text, message) in [
        (firing(1, "", &"(".repeat(5000)), "nested too deeply"),
        (firing(1, "", &"{".repeat(5000)), "nested too deeply"),
        (firing(1, "", &"~".repeat(5000)), "nested too deeply"),
        (firing(1, &format!("int{} t;", "[1]".repeat(5000)), ""), "nested too deeply"),
        (firing(1, "int f(int n) { return 1 + f(n); }", "f(0);"), "too deep"),
        ("pipeline P { add P; }".into(), "too deep"),
        (firing(1, "", "for (;;);"), "too many steps"),
        (firing(1, "", "for (;;) push(a);"), "too many bits"),
        (firing(1, "int[4096][4096] t;", ""), "too many elements"),
        (dense.into(), "matrix is too large"),
        (doubling.into(), "matrix is too large"),
    ] {
        assert_fault(&text, Limit, message, read);
    }
    assert_eq!(rows(&parse(&firing(1, "", &format!("push(b{});", " ^ a".repeat(5001))))), "ab");
}
