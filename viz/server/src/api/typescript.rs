//! Declares an area's routes, and every type that they reach, in TypeScript.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, HashSet};

use ts_rs::{Config, TS, TypeVisitor};

/// Types are only noted, so that a server does not spend its start on them.
#[derive(Default)]
pub(super) struct Module(Vec<(&'static str, [Declare; 2])>);

/// Declares a type and those within it, and gives its name.
type Declare = fn(&mut Declarations) -> String;

struct Declarations {
    config: Config,
    seen: HashSet<TypeId>,
    /// A name in TypeScript leads to the name in Rust, and the declaration.
    by_name: BTreeMap<String, (&'static str, String)>,
    clash: Option<String>,
}

impl Module {
    pub fn add_route<Q: TS + 'static, A: TS + 'static>(&mut self, name: &'static str) {
        self.0.push((name, [Declarations::declare::<Q>, Declarations::declare::<A>]));
    }

    pub fn text(&self, area: &str) -> Result<String, String> {
        let mut all = Declarations {
            // JSON.parse gives numbers.
            config: Config::new().with_large_int("number"),
            seen: HashSet::new(),
            by_name: BTreeMap::new(),
            clash: None,
        };
        let mut text = "export interface Routes {\n".to_owned();
        for (name, types) in &self.0 {
            let [query, answer] = types.map(|declare| declare(&mut all));
            // A tuple of parts is one set of parameters.
            let query = query.trim_matches(['[', ']']).replace(", ", " & ");
            text += &format!("  \"{area}/{name}\": {{ query: {query}; answer: {answer} }};\n");
        }
        text += "}\n";
        text.extend(all.by_name.values().map(|(_, declaration)| format!("\n{declaration}\n")));
        all.clash.map_or(Ok(text), Err)
    }
}

impl Declarations {
    fn declare<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        // Only derived types have a file, and so a declaration.
        if T::output_path().is_some() {
            let (name, docs) = (T::ident(&self.config), T::docs().unwrap_or_default());
            let declaration = format!("{docs}export {}", T::decl(&self.config));
            let replaced = self.by_name.insert(name, (type_name::<T>(), declaration.clone()));
            if let Some((other, _)) = replaced.filter(|(_, other)| *other != declaration) {
                let this = type_name::<T>();
                self.clash =
                    Some(format!("{this} and {other} share a name; give one #[ts(rename)]"));
            }
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}
