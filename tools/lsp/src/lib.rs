//! The language server, on standard input and output.
//!
//! A cost can take seconds, and a database cannot be edited while a query runs. So there are two [`Workspace`]s with the
//! same texts: one answers at once, and the other, on its own thread, takes the requests that need a cost.

mod positions;
mod requests;
mod workspace;

use std::io;
use std::path::Path;

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::{Connection, ErrorCode, Message, Response};
use serde_json::json;
use tybec_driver::Options;
use tybec_driver::frontend::Pins;

use self::workspace::Workspace;

/// What every document is built with.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub defines: &'a [String],
    pub options: &'a (dyn Fn(&Pins) -> Options + Sync),
    /// Reads a file that is not open in the editor.
    pub read: fn(&Path) -> io::Result<String>,
}

/// Returns whether the client shut it down properly.
pub fn serve(settings: Settings) -> io::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        // A change comes as the ranges that it replaces.
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "hoverProvider": true,
        "codeLensProvider": {},
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "completionProvider": { "triggerCharacters": ["%", "@", "!"] },
        "documentFormattingProvider": true,
    });
    let (id, _) = connection.initialize_start().map_err(io::Error::other)?;
    let about = json!({ "capabilities": capabilities, "serverInfo": { "name": "tybec", "version": env!("CARGO_PKG_VERSION") } });
    connection.initialize_finish(id, about).map_err(io::Error::other)?;
    let was_shut_down = std::thread::scope(|scope| {
        let (to_pricer, queue) = unbounded();
        let replies = connection.sender.clone();
        scope.spawn(move || price(settings, &queue, &replies));
        answer(settings, &connection, &to_pricer)
    });
    drop(connection);
    threads.join().map(|()| was_shut_down)
}

fn answer(settings: Settings, connection: &Connection, pricer: &Sender<Message>) -> bool {
    let (mut workspace, mut is_shut_down, mut is_stale) = (Workspace::new(settings), false, false);
    // A send fails only once the client has gone, and then the loop ends too.
    let send = |message: Message| drop(connection.sender.send(message));
    for message in &connection.receiver {
        match message {
            Message::Request(request) if is_shut_down => send(
                Response::new_err(
                    request.id,
                    ErrorCode::InvalidRequest as i32,
                    "the server is shut down".into(),
                )
                .into(),
            ),
            Message::Request(request) if request.method == "shutdown" => {
                is_shut_down = true;
                send(Response::new_ok(request.id, ()).into());
            }
            Message::Request(request) if requests::needs_cost(&request) => drop(pricer.send(request.into())),
            Message::Request(request) => send(workspace.respond(request).into()),
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => {
                is_stale |= workspace.notice(&notification);
                drop(pricer.send(notification.into()));
            }
            Message::Response(_) => {}
        }
        // Keys that were typed meanwhile are taken in first.
        if is_stale && connection.receiver.is_empty() {
            is_stale = false;
            workspace.diagnose().into_iter().for_each(|notification| send(notification.into()));
        }
    }
    is_shut_down
}

fn price(settings: Settings, queue: &Receiver<Message>, replies: &Sender<Message>) {
    let mut workspace = Workspace::new(settings);
    while let Ok(first) = queue.recv() {
        let batch: Vec<Message> = [first].into_iter().chain(queue.try_iter()).collect();
        let is_edit = |message: &Message| matches!(message, Message::Notification(note) if note.method == "textDocument/didChange");
        let last_edit = batch.iter().rposition(is_edit);
        for (position, message) in batch.into_iter().enumerate() {
            let response = match message {
                Message::Request(request) if Some(position) < last_edit => Response::new_err(
                    request.id,
                    ErrorCode::ContentModified as i32,
                    "the text has changed".into(),
                ),
                Message::Request(request) => workspace.respond(request),
                Message::Notification(notification) => {
                    workspace.notice(&notification);
                    continue;
                }
                Message::Response(_) => continue,
            };
            drop(replies.send(response.into()));
        }
    }
}
