//! `tybec fmt` and `tybec lsp`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use tybec_driver::Compiler;
use tybec_driver::frontend::editor::format;
use tybec_driver::frontend::{Language, elaborate};

use crate::support::{Outcome, Scratch, comment, designs_in, repository, stated_flags};

#[test]
#[ignore = "needs pytest-lsp"]
fn a_real_client_drives_the_server() {
    let mut pytest = Scratch::new().command("python3");
    pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider"]).current_dir(repository().join("tests/lsp"));
    Outcome::of(pytest.env("TYBEC", env!("CARGO_BIN_EXE_tybec")).env("PYTHONDONTWRITEBYTECODE", "1"))
        .success();
}

#[test]
fn formatting_keeps_the_design_and_its_comments() {
    for (name, text) in ["examples", "tests/designs"].into_iter().flat_map(designs_in) {
        let (language, compiler) = (Language::of(&name, ""), Compiler::default());
        let messy = text
            .lines()
            .map(|line| format!("\t {}\n", line.trim_start().replace(", ", " ,   ")))
            .collect::<String>();
        let formatted = format(language, &messy);
        let flags = stated_flags(&name, &text);
        let defines: Vec<String> =
            flags.split("-D ").skip(1).filter_map(|rest| Some(rest.split(' ').next()?.into())).collect();
        let [before, after] = [&messy, &formatted]
            .map(|text| &elaborate(&compiler, compiler.open(&name, text.clone(), &defines)).design);
        assert!(before.is_some() && before == after && formatted != messy, "{name}");
        let comments = |text: &str| {
            text.lines()
                .filter_map(|line| Some(line.split_once(comment(&name))?.1.to_string()))
                .collect::<Vec<_>>()
        };
        assert_eq!(comments(&formatted), comments(&messy), "{name}");
        assert_eq!(format(language, &formatted), formatted, "{name}");
        assert!(language == Language::Tirl || format(language, &text) == text, "{name} is not formatted");
    }
}

#[test]
fn the_layout_is_as_the_manual_says() {
    let messy = "\n\nfn f( a ,b:i8 [ N + 1 ] )->i8{# é\nx=a [ i - 1,- j ]*- 2+\nmap( | p,q |p|q,a )\n\n\n  if x<0{ [ x+1 ] }else{\n~ x\n}\n}";
    let tidy = "fn f(a, b: i8[N+1]) -> i8 {  # é\n  x = a[i-1, -j] * -2 +\n    map(|p, q| p | q, a)\n\n  if x < 0 { [x + 1] } else {\n    ~x\n  }\n}\n";
    assert_eq!(format(Language::Ty, messy), tidy);
    let messy = "  #define F (a)  ,b\ndefine void @f( i8 %a,i8 %b )pipe{\ni8 %b=add   i8 %long ,1 ; c\n    i8 %long  =  neg i8 %a\n  }";
    let tidy = "#define F (a)  ,b\ndefine void @f(i8 %a, i8 %b) pipe {\n  i8 %b    = add i8 %long, 1  ; c\n  i8 %long = neg i8 %a\n}\n";
    assert_eq!(format(Language::Tirl, messy), tidy);
}

#[test]
fn a_file_is_formatted_in_place_and_loses_nothing() {
    let scratch = Scratch::with("real/design.ty", "\u{feff}const  A=1\r\nconst B = 2");
    let real = scratch.path().join("real/design.ty");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, scratch.path().join("link.ty")).unwrap();
    assert!(scratch.run("tybec fmt --check").fault().contains("`link.ty` is not formatted"));
    scratch.run("tybec fmt").success();
    scratch.run("tybec fmt --check").success();
    assert_eq!(scratch.read("real/design.ty"), "\u{feff}const A = 1\r\nconst B = 2\r\n");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let latin = b"const  A=1 # caf\xe9\n";
    scratch.write("latin.ty", latin);
    assert!(scratch.run("tybec fmt latin.ty").fault().contains("not UTF-8"));
    assert_eq!(fs::read(scratch.path().join("latin.ty")).unwrap(), latin);
}
