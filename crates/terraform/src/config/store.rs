//! The inputs, and the files that they lead to. Each is read and parsed once.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plimsoll_base::{Place, Unread};
use plimsoll_core::{Finding, Span};
use plimsoll_hcl::syntax::{File, Module};
use plimsoll_repo::ReadError;
use plimsoll_repo::terraform_files::is_configuration;
use rayon::prelude::*;
use typed_arena::Arena;

use super::{ConfigRequest, InputFile, Loaded, Syntax};
use crate::files::{self, normalized, relative};
use crate::survey::Texts;

/// For all the files that the inputs lead to.
const MAX_LOADED_BYTES: usize = 256 << 20;
pub(super) const DECRYPT: &str = "decrypt it, or pass the output of `tofu show -json` for a plan";

#[expect(clippy::struct_field_names, reason = "it is a file's text, with where that came from")]
pub(super) struct Text {
    pub source: u32,
    pub name: String,
    pub path: PathBuf,
    pub text: Arc<str>,
    pub syntax: Syntax,
    pub is_context: bool,
    line_starts: OnceCell<Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Arenas<'s> {
    texts: Arena<Text>,
    files: Arena<File>,
    modules: Arena<Module<'s>>,
}

pub(super) struct Store<'s> {
    pub request: ConfigRequest<'s>,
    arenas: &'s Arenas<'s>,
    /// The inputs of each folder, by their own names.
    pub folders: BTreeMap<&'s Path, BTreeMap<&'s str, &'s InputFile<'s>>>,
    by_source: RefCell<BTreeMap<u32, &'s Text>>,
    by_path: RefCell<HashMap<PathBuf, &'s Text>>,
    /// `None` if it does not parse. One file may be linked under several names.
    parsed: RefCell<HashMap<(u32, String), Option<&'s File>>>,
    modules: RefCell<HashMap<PathBuf, &'s Module<'s>>>,
    loaded_bytes: Cell<usize>,
    next_source: Cell<u32>,
    /// An input of the root module that is being read. Files that it leads to are named from there.
    pub anchor: Cell<Option<&'s InputFile<'s>>>,
    pub errors: RefCell<Vec<Finding>>,
    /// The files that a folder lists and that cannot be read.
    pub unreadable: RefCell<Vec<Unread>>,
}

impl<'s> Store<'s> {
    pub(super) fn new(request: ConfigRequest<'s>, arenas: &'s Arenas<'s>) -> Self {
        let (folders, by_source, by_path, parsed, modules, loaded_bytes, anchor, errors, unreadable) =
            Default::default();
        let next_source = Cell::new(request.next_source);
        let mut store = Self {
            request,
            arenas,
            folders,
            by_source,
            by_path,
            parsed,
            modules,
            loaded_bytes,
            next_source,
            anchor,
            errors,
            unreadable,
        };
        let mut to_parse = Vec::new();
        for input in request.inputs {
            store.folders.entry(input.folder).or_default().insert(input.file_name(), input);
            let InputFile { source, name, path, text, syntax, is_context, .. } = *input;
            let text = store.add(source, name.into(), path, text.into(), syntax, is_context);
            let is_first_link = store.by_path.borrow().get(path).is_some_and(|it| it.source == source);
            if syntax == Syntax::Configuration && is_first_link {
                to_parse.push((text.source, input.file_name(), text.text.clone()));
            }
        }
        let parse = |(source, name, text)| (source, name, File::parse(source, name, text));
        for (source, name, result) in to_parse.into_par_iter().map(parse).collect::<Vec<_>>() {
            store.keep(source, name, result);
        }
        store
    }

    fn add(
        &self,
        source: u32,
        name: String,
        path: &Path,
        text: Arc<str>,
        syntax: Syntax,
        is_context: bool,
    ) -> &'s Text {
        let text =
            Text { source, name, path: path.into(), text, syntax, is_context, line_starts: OnceCell::new() };
        let text = &*self.arenas.texts.alloc(text);
        self.by_source.borrow_mut().insert(source, text);
        self.by_path.borrow_mut().entry(path.into()).or_insert(text);
        text
    }

    fn keep(&self, source: u32, name: &str, result: Result<File, Box<Finding>>) -> Option<&'s File> {
        let file = result.map_err(|error| self.errors.borrow_mut().push(*error)).ok();
        let file = file.map(|file| &*self.arenas.files.alloc(file));
        self.parsed.borrow_mut().insert((source, name.into()), file);
        file
    }

    pub(super) fn parse(&self, text: &Text, name: &str) -> Option<&'s File> {
        let known = self.parsed.borrow().get(&(text.source, name.into())).copied();
        known.unwrap_or_else(|| {
            self.keep(text.source, name, File::parse(text.source, name, text.text.clone()))
        })
    }

    /// As the user would write it.
    pub(super) fn shown(&self, path: &Path) -> String {
        let from = |anchor: &InputFile| {
            normalized(&Path::new(anchor.name).with_file_name("").join(relative(path, anchor.folder)))
        };
        let shown = self.anchor.get().map_or(path.into(), from).display().to_string();
        if shown.is_empty() { ".".into() } else { shown }
    }

    pub(super) fn load(&self, path: &Path, syntax: Syntax) -> Result<&'s Text, ReadError> {
        let folder = path.parent().and_then(|folder| self.folders.get(folder));
        let input =
            folder.zip(path.file_name().and_then(|name| name.to_str())).and_then(|(all, name)| all.get(name));
        let resolved =
            input.map(|input| input.path.into()).or_else(|| files::resolve(self.request.tree, path));
        let resolved =
            resolved.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "it does not exist"))?;
        if let Some(known) = self.by_path.borrow().get(&resolved) {
            return Ok(known);
        }
        let text = files::read(self.request.tree, &resolved)?;
        self.loaded_bytes.set(self.loaded_bytes.get() + text.len());
        if self.loaded_bytes.get() > MAX_LOADED_BYTES {
            return Err(io::Error::other(format!(
                "the configuration leads to over {} MiB",
                MAX_LOADED_BYTES >> 20
            ))
            .into());
        }
        // The user chose other files of its folder, and not this one.
        let is_passed_over = folder.is_some() && syntax == Syntax::Configuration;
        let is_context = is_passed_over || self.anchor.get().is_some_and(|anchor| anchor.is_context);
        let source = self.next_source.replace(self.next_source.get().saturating_add(1));
        Ok(self.add(source, self.shown(path), &resolved, text.into(), syntax, is_context))
    }

    /// A file that a folder lists.
    pub(super) fn load_listed(&self, path: &Path, syntax: Syntax) -> Option<&'s Text> {
        self.load(path, syntax).map_err(|error| self.note_unreadable(path, &error)).ok()
    }

    pub(super) fn note_unreadable(&self, path: &Path, error: &ReadError) {
        let help = if is_not_text(error) { DECRYPT } else { error.help() };
        self.unreadable.borrow_mut().push(unread_file(self.shown(path), &error.to_string(), help));
    }

    /// The names in a folder, each with whether it is a folder.
    pub(super) fn list(&self, folder: &Path) -> Vec<(String, bool)> {
        self.request.tree.names(&self.request.tree.path_of(folder))
    }

    /// The names of a folder's files, less those that OpenTofu passes over.
    pub(super) fn names(&self, folder: &Path) -> Vec<String> {
        let listed = self.list(folder).into_iter().filter(|(_, is_folder)| !is_folder);
        let listed = listed.map(|(name, _)| name).filter(|name| !name.starts_with('.'));
        let given = self.folders.get(folder).into_iter().flat_map(BTreeMap::keys).map(ToString::to_string);
        let mut names: Vec<String> = listed.chain(given).collect();
        names.sort();
        names.dedup();
        names
    }

    /// `None` if the folder holds no configuration.
    pub(super) fn module(&self, folder: &Path) -> Option<&'s Module<'s>> {
        let known = self.modules.borrow().get(folder).copied();
        let module = known.unwrap_or_else(|| {
            let names = self.names(folder);
            let names = names.iter().filter(|name| is_configuration(name));
            let parse = |name: &String| {
                self.parse(self.load_listed(&folder.join(name), Syntax::Configuration)?, name)
            };
            let files: Vec<Option<&File>> = names.map(parse).collect();
            let is_broken = files.iter().any(Option::is_none);
            let module = &*self.arenas.modules.alloc(Module::new(
                folder.into(),
                files.into_iter().flatten().collect(),
                is_broken,
            ));
            self.modules.borrow_mut().insert(folder.into(), module);
            module
        });
        (module.is_broken || !module.files.is_empty()).then_some(module)
    }

    pub(super) fn has_configuration(&self, folder: &Path) -> bool {
        self.names(folder).iter().any(|name| is_configuration(name))
    }

    /// For a folder with tfvars files alone.
    pub(super) fn empty_module(&self, folder: &Path) -> &'s Module<'s> {
        self.arenas.modules.alloc(Module::new(folder.into(), Vec::new(), false))
    }

    pub(super) fn all_modules(&self) -> Vec<&'s Module<'s>> {
        self.modules.borrow().values().copied().collect()
    }

    pub(super) fn text(&self, span: Span) -> Option<&'s Text> {
        self.by_source.borrow().get(&span.source).copied()
    }

    pub(super) fn place(&self, span: Span) -> Place {
        let Some(text) = self.text(span) else { return Place::default() };
        let starts =
            text.line_starts.get_or_init(|| memchr::memchr_iter(b'\n', text.text.as_bytes()).collect());
        let line = starts.partition_point(|newline| *newline < span.range().start) + 1;
        Place { file: text.name.clone(), line: u32::try_from(line).unwrap_or(u32::MAX) }
    }

    pub(super) fn loaded(&self) -> Vec<Loaded> {
        let loaded = |text: &&Text| Loaded {
            name: text.name.clone(),
            path: text.path.clone(),
            text: text.text.to_string(),
            syntax: text.syntax,
            is_context: text.is_context,
        };
        self.by_source.borrow().range(self.request.next_source..).map(|(_, text)| loaded(text)).collect()
    }
}

pub(super) fn unread_file(name: String, reason: &str, help: &str) -> Unread {
    Unread::new(Place { file: name.clone(), line: 1 }, name, reason, help)
}

pub(super) fn is_not_text(error: &ReadError) -> bool {
    matches!(error, ReadError::Io(error) if error.kind() == io::ErrorKind::InvalidData)
}

impl Texts for Store<'_> {
    fn is_data(&self, span: Span) -> bool {
        self.text(span).is_some_and(|text| text.syntax == Syntax::Data)
    }

    fn with_own_locals(&self, places: &[Span]) -> Vec<Span> {
        let holds =
            |module: &&Module| module.files.iter().any(|it| places.iter().any(|own| own.source == it.source));
        let modules: Vec<_> = self.all_modules().into_iter().filter(holds).collect();
        // A linked file is in several modules, each with locals of its own.
        let locals = if let [only] = &modules[..] { only.locals_only_for(places) } else { Vec::new() };
        [places, &locals].concat()
    }

    fn file_at(&self, span: Span) -> Option<(&str, bool)> {
        self.text(span).map(|text| (&*text.text, text.name.rsplit('.').next() == Some("json")))
    }
}
