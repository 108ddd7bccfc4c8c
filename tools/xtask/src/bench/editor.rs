//! The time from an edit to its diagnostics, as an editor sees it.

use std::io::BufReader;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value as Json, json};

use super::{Bench, graph};

const LINES: usize = 10_000;
const LINES_IN_A_FUNCTION: usize = 20;
const EDITS: usize = 41;
/// The pause between the keys of a fast typist.
const PAUSE: Duration = Duration::from_millis(60);
const OPERATIONS: [(&str, &str); 4] = [("+", "add"), ("^", "xor"), ("-", "sub"), ("|", "or")];

/// A chain of functions, all of which `main` uses.
fn functions(extension: &str) -> String {
    let (is_ty, last) = (extension == "ty", LINES_IN_A_FUNCTION - 1);
    let count = LINES / (LINES_IN_A_FUNCTION + 1);
    let step = |nth: usize| {
        let ((sign, name), (a, b)) = (OPERATIONS[nth % OPERATIONS.len()], (nth - 1, nth.saturating_sub(3)));
        if is_ty {
            format!("  v{nth} = v{a} {sign} v{b}\n")
        } else {
            format!("  i32 %v{nth} = {name} i32 %v{a}, %v{b}\n")
        }
    };
    let body: String = (1..last - 1).map(step).collect();
    let function = |nth: usize| {
        if is_ty {
            format!("fn f{nth}(v0: i32) -> i32 {{\n{body}  v{} + {nth}\n}}\n", last - 2)
        } else {
            format!(
                "define void @f{nth}(i32 %v0, i32 %y) pipe {{\n{body}  i32 %y = add i32 %v{}, {nth}\n}}\n",
                last - 2
            )
        }
    };
    let call = |nth: usize| {
        if is_ty {
            format!("  x{} = map(f{nth}, x{nth})\n", nth + 1)
        } else {
            format!("  call @f{nth}(i32 %x{nth}, i32 %x{})\n", nth + 1)
        }
    };
    let (definitions, calls): (String, String) = (0..count).map(|nth| (function(nth), call(nth))).unzip();
    if is_ty {
        format!("{definitions}fn main(x0: i32[256]) -> (y: i32[256]) {{\n{calls}  y = x{count}\n}}\n")
    } else {
        format!(
            "{definitions}define void @main() {{\n  %x = alloca [256 x i32]\n  %y = alloca [256 x i32]\n  \
             %x0 = streamread i32, i32* %x\n{calls}  streamwrite i32 %x{count}, i32* %y\n}}\n"
        )
    }
}

struct Client {
    to_server: ChildStdin,
    from_server: BufReader<ChildStdout>,
}

impl Client {
    fn notify(&mut self, method: &str, parameters: Json) -> Result<()> {
        Ok(Message::from(Notification::new(method.into(), parameters)).write(&mut self.to_server)?)
    }

    fn request(&mut self, method: &str, parameters: Json) -> Result<()> {
        Message::from(Request::new(0.into(), method.into(), parameters)).write(&mut self.to_server)?;
        while !matches!(self.next()?, Message::Response(_)) {}
        Ok(())
    }

    fn next(&mut self) -> Result<Message> {
        Message::read(&mut self.from_server)?.context("the server ended")
    }

    /// Waits for the diagnostics of that version.
    fn has_errors(&mut self, version: usize) -> Result<bool> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.next()?
                && params["version"] == version
            {
                let mut diagnostics = params["diagnostics"].as_array().into_iter().flatten();
                return Ok(diagnostics.any(|diagnostic| diagnostic["severity"] == 1));
            }
        }
    }
}

impl Bench {
    pub(super) fn editor(&self) -> Result<()> {
        println!("{:<32} {:>16} {:>16} {:>16}", "ms: median, worst", "an operand", "a fault", "a comment");
        let files = [
            ("functions.ty", functions("ty"), [" + 1", " + q", " # c"]),
            ("functions.tirl", functions("tirl"), ["1", "q", " ; c"]),
            (
                "one_function.tirl",
                graph::random(&graph::SHAPES[0], LINES),
                ["\n i32 %n = add i32 %v0, 1", "q", " ; c"],
            ),
        ];
        for (name, text, insertions) in files {
            print!("{name:<32}");
            for (insertion, is_fault) in insertions.into_iter().zip([false, true, false]) {
                let times = self.edits(name, &text, insertion, is_fault)?;
                print!(" {:>9.1}, {:>5.1}", 1e3 * times[EDITS / 2], 1e3 * times[EDITS - 1]);
            }
            println!();
        }
        Ok(())
    }

    /// Types `insertion` at the end of a line in the middle, and takes it out, in turn. The times are in order of size.
    fn edits(&self, name: &str, text: &str, insertion: &str, is_fault: bool) -> Result<Vec<f64>> {
        let mut server =
            self.command(&self.tybec).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let mut client = Client { to_server: pipes.0, from_server: BufReader::new(pipes.1) };
        let uri = format!("file://{}", self.scratch.path().join(name).display());
        client.request("initialize", json!({"capabilities": {}}))?;
        client.notify("initialized", json!({}))?;
        client.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": uri, "version": 0, "text": text}}),
        )?;
        ensure!(!client.has_errors(0)?, "{name} has an error");

        let line = LINES / 2 + LINES_IN_A_FUNCTION - 2;
        let column = text.lines().nth(line).context("too short")?.len();
        let start = json!({"line": line, "character": column});
        let end = match insertion.split_once('\n') {
            Some((_, rest)) => json!({"line": line + 1, "character": rest.len()}),
            None => json!({"line": line, "character": column + insertion.len()}),
        };
        let mut times = Vec::new();
        for version in 1..=EDITS {
            let is_typing = version % 2 == 1;
            let (end, text) = if is_typing { (&start, insertion) } else { (&end, "") };
            let change = json!({"range": {"start": start, "end": end}, "text": text});
            std::thread::sleep(PAUSE);
            let began = Instant::now();
            let document = json!({"uri": uri, "version": version});
            client.notify(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [change]}),
            )?;
            ensure!(
                client.has_errors(version)? == (is_fault && is_typing),
                "{name}: wrong about `{insertion}`"
            );
            times.push(began.elapsed().as_secs_f64());
        }
        client.request("shutdown", Json::Null)?;
        client.notify("exit", Json::Null)?;
        server.wait()?;
        times.sort_by(f64::total_cmp);
        Ok(times)
    }
}
