//! The language server. It checks a text as `check` does, with the editor's unsaved files in place of those on disk.

mod code_action;
mod complete;
mod document;
mod hover;
mod index;
mod navigate;
mod symbols;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::*;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use document::{OpenDocument, path_of};

/// How often files that are not open are looked at for changes.
const POLL: Duration = Duration::from_secs(1);

struct Server {
    connection: Connection,
    pages: BTreeMap<PathBuf, OpenDocument>,
}

/// Serves on standard input and output until the editor says to stop.
pub fn serve() -> Result<(), Diagnostic> {
    let failed = |cause: &dyn std::fmt::Display| Diagnostic::error(format!("the editor's connection failed: {cause}"));
    let (connection, threads) = Connection::stdio();
    connection.initialize(serde_json::to_value(capabilities()).unwrap_or_default()).map_err(|error| failed(&error))?;
    let mut server = Server { connection, pages: BTreeMap::new() };
    loop {
        // While more has been typed, checking would only be done again.
        if server.connection.receiver.is_empty() {
            server.check_all();
        }
        match server.connection.receiver.recv_timeout(POLL) {
            Ok(Message::Request(request))
                if server.connection.handle_shutdown(&request).map_err(|error| failed(&error))? =>
            {
                break;
            }
            Ok(Message::Request(request)) => server.answer(request),
            Ok(Message::Notification(notification)) => drop(server.handle_notification(notification)),
            Ok(Message::Response(_)) => {}
            Err(error) if error.is_timeout() => {
                server.pages.values_mut().for_each(|page| page.is_stale |= page.loader.files.changed())
            }
            Err(_) => break,
        }
    }
    drop(server);
    threads.join().map_err(|error| failed(&error))
}

fn capabilities() -> ServerCapabilities {
    let triggers = ["\"", "(", "/"].map(String::from).to_vec();
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
        completion_provider: Some(CompletionOptions { trigger_characters: Some(triggers), ..Default::default() }),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        color_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        let _ = self.connection.sender.send(message.into());
    }

    fn publish(&self, uri: &Uri, diagnostics: Vec<lsp_types::Diagnostic>, version: Option<i32>) {
        let parameters = PublishDiagnosticsParams { uri: uri.clone(), diagnostics, version };
        self.send(Notification::new(told::PublishDiagnostics::METHOD.into(), parameters));
    }

    fn handle_notification(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let changed = match method.as_str() {
            told::DidOpenTextDocument::METHOD => {
                let document = serde_json::from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
                let path = path_of(&document.uri);
                self.pages.insert(path.clone(), OpenDocument::new(document));
                path
            }
            told::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, content_changes } =
                    serde_json::from_value(params).ok()?;
                let path = path_of(&text_document.uri);
                self.pages.get_mut(&path)?.change(content_changes, text_document.version);
                path
            }
            told::DidCloseTextDocument::METHOD => {
                let uri = serde_json::from_value::<DidCloseTextDocumentParams>(params).ok()?.text_document.uri;
                self.pages.remove(&path_of(&uri));
                self.publish(&uri, Vec::new(), None);
                path_of(&uri)
            }
            _ => return None,
        };
        let unsaved: foldhash::HashMap<_, _> =
            self.pages.iter().map(|(path, page)| (path.clone(), page.source.clone())).collect();
        for (path, page) in &mut self.pages {
            page.is_stale |= *path == changed
                || page.loader.files.watched().iter().any(|used| crate::files::normalize(used) == changed);
            page.loader.files.unsaved.clone_from(&unsaved);
        }
        Some(())
    }

    fn check_all(&mut self) {
        let stale: Vec<PathBuf> =
            self.pages.iter().filter(|(_, page)| page.is_stale).map(|(path, _)| path.clone()).collect();
        for path in stale {
            self.pages.get_mut(&path).into_iter().for_each(OpenDocument::check);
            let page = &self.pages[&path];
            self.publish(
                &page.uri,
                page.problems.iter().map(|problem| page.diagnostic(problem)).collect(),
                Some(page.version),
            );
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        // Completion needs only the names, which the last check knows well enough.
        let is_new = self.pages.values().any(|page| page.loader.latest.is_none());
        if method != asked::Completion::METHOD || is_new {
            self.check_all();
        }
        let response = match self.respond(&method, params) {
            Some(Ok(result)) => Response::new_ok(id, result),
            Some(Err(refusal)) => Response::new_err(id, ErrorCode::RequestFailed as i32, refusal),
            None => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported")),
        };
        self.send(response);
    }

    fn respond(&mut self, method: &str, params: Value) -> Option<Result<Value, String>> {
        /// Most requests are answered from one page, at one place in it.
        fn at<'a>(
            pages: &'a mut BTreeMap<PathBuf, OpenDocument>,
            place: &TextDocumentPositionParams,
        ) -> Option<(&'a mut OpenDocument, usize)> {
            let page = pages.get_mut(&path_of(&place.text_document.uri))?;
            let offset = document::offset(&page.source, place.position);
            Some((page, offset))
        }
        fn run<R: request::Request>(
            params: Value,
            work: impl FnOnce(R::Params) -> Result<R::Result, String>,
        ) -> Result<Value, String> {
            let result = work(serde_json::from_value(params).map_err(|error| error.to_string())?)?;
            serde_json::to_value(result).map_err(|error| error.to_string())
        }
        let pages = &mut self.pages;
        Some(match method {
            asked::Completion::METHOD => run::<asked::Completion>(params, |params| {
                Ok(at(pages, &params.text_document_position)
                    .and_then(|(page, offset)| complete::at(page, offset))
                    .map(Into::into))
            }),
            asked::HoverRequest::METHOD => run::<asked::HoverRequest>(params, |params| {
                Ok(at(pages, &params.text_document_position_params)
                    .and_then(|(page, offset)| hover::hover(page, offset)))
            }),
            asked::GotoDefinition::METHOD => run::<asked::GotoDefinition>(params, |params| {
                Ok(navigate::SymbolQuery::new(pages, &params.text_document_position_params)
                    .map(|search| search.definitions().into()))
            }),
            asked::References::METHOD => run::<asked::References>(params, |params| {
                Ok(navigate::SymbolQuery::new(pages, &params.text_document_position)
                    .map(|search| search.references(params.context.include_declaration)))
            }),
            asked::Rename::METHOD => run::<asked::Rename>(params, |params| {
                let search =
                    navigate::SymbolQuery::new(pages, &params.text_document_position).ok_or("there is no name here")?;
                search.rename(&params.new_name).map(Some)
            }),
            asked::DocumentSymbolRequest::METHOD => run::<asked::DocumentSymbolRequest>(params, |params| {
                Ok(pages.get(&path_of(&params.text_document.uri)).map(|page| symbols::symbols(&page.source).into()))
            }),
            asked::DocumentColor::METHOD => run::<asked::DocumentColor>(params, |params| {
                Ok(pages
                    .get(&path_of(&params.text_document.uri))
                    .map_or(Vec::new(), |page| symbols::colors(&page.source)))
            }),
            asked::ColorPresentationRequest::METHOD => {
                run::<asked::ColorPresentationRequest>(params, |params| Ok(symbols::spellings(&params)))
            }
            asked::CodeActionRequest::METHOD => run::<asked::CodeActionRequest>(params, |params| {
                Ok(pages
                    .get_mut(&path_of(&params.text_document.uri))
                    .map(|page| code_action::actions(page, params.range)))
            }),
            asked::Formatting::METHOD => run::<asked::Formatting>(params, |params| {
                Ok(pages.get(&path_of(&params.text_document.uri)).and_then(|page| code_action::tidy(&page.source)))
            }),
            _ => return None,
        })
    }
}
