//! Turns tree-sitter's syntax tree into calls and values. Constants, `+` and string formatting are
//! evaluated. A syntax error hides only the statement that it is in.

use std::{collections::BTreeMap, ops::Range, path::Path};

use tree_sitter::{Node, Parser, Tree};

use super::file::{Call, Condition, StarlarkFile, Value};

/// Expressions that are nested more deeply are not read, so that the stack cannot overflow.
const DEPTH_LIMIT: usize = 150;
/// How much one file may copy out of its constants, in bytes. `a = a + a` doubles with each line.
const COPY_LIMIT: usize = 16 << 20;

/// What other files tell about a file.
#[derive(Default)]
pub struct Surroundings {
    /// The values of the names that it loads.
    pub constants: BTreeMap<String, Value>,
    /// A call of each of its functions that is called.
    pub callers: BTreeMap<String, Call>,
}

/// `path` is the file's place in the workspace.
pub fn parse(path: &Path, text: &str) -> StarlarkFile {
    parse_with(path, text, &Surroundings::default())
}

pub fn parse_with(path: &Path, text: &str, surroundings: &Surroundings) -> StarlarkFile {
    let tree = syntax_tree(text);
    let mut reader = Reader {
        path,
        text,
        surroundings,
        file: StarlarkFile::default(),
        locals: BTreeMap::new(),
        imports: BTreeMap::new(),
        function: None,
        conditions: Vec::new(),
        depth: 0,
        copied: 0,
    };
    if let Some(tree) = tree {
        reader.value(tree.root_node());
    }
    reader.file
}

fn syntax_tree(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_starlark::LANGUAGE.into())
        .ok()?;
    parser.parse(text, None)
}

/// Each top-level statement that has its lines to itself: their indexes, and its call as it is written.
pub fn statements(text: &str) -> Vec<(Range<usize>, Call)> {
    let Some(tree) = syntax_tree(text) else {
        return Vec::new();
    };
    let nodes = children(tree.root_node());
    let rows: Vec<_> = nodes
        .iter()
        .map(|node| node.start_position().row..node.end_position().row + 1)
        .collect();
    let mut found = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let own = &rows[index];
        let is_alone = (index == 0 || rows[index - 1].end <= own.start)
            && rows.get(index + 1).is_none_or(|next| own.end <= next.start);
        if is_alone && node.kind() == "expression_statement" {
            let calls = parse(
                Path::new(""),
                text.get(node.byte_range()).unwrap_or_default(),
            )
            .calls;
            if let Ok([call]) = <[Call; 1]>::try_from(calls) {
                found.push((own.clone(), call));
            }
        }
    }
    found
}

/// What a name stands for after a `load`, a `use_repo_rule` or a `use_extension`.
#[derive(Clone)]
struct Import {
    file: String,
    symbol: String,
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    surroundings: &'a Surroundings,
    file: StarlarkFile,
    /// The variables of the function that is being read.
    locals: BTreeMap<String, Value>,
    imports: BTreeMap<String, Import>,
    function: Option<String>,
    conditions: Vec<Condition>,
    depth: usize,
    copied: usize,
}

fn children(node: Node) -> Vec<Node> {
    let all = node.named_children(&mut node.walk()).collect::<Vec<_>>();
    all.into_iter()
        .filter(|child| child.kind() != "comment")
        .collect()
}

impl<'a> Reader<'a> {
    fn source_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field_text(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field)
            .map_or("", |child| self.source_of(child))
    }

    fn field(&mut self, node: Node, field: &str) -> Value {
        match node.child_by_field_name(field) {
            Some(child) => self.value(child),
            None => Value::Computed(Vec::new()),
        }
    }

    fn values(&mut self, node: Node) -> Vec<Value> {
        children(node)
            .into_iter()
            .map(|child| self.value(child))
            .collect()
    }

    fn value(&mut self, node: Node) -> Value {
        if self.depth == DEPTH_LIMIT {
            return Value::Computed(Vec::new());
        }
        self.depth += 1;
        let value = match node.kind() {
            "string" => self.string(node),
            "true" => Value::Name("True".into()),
            "identifier" => self.variable(self.source_of(node)),
            "attribute" if self.field_text(node, "object") == "native" => {
                Value::Name(self.field_text(node, "attribute").into())
            }
            "list" | "tuple" => Value::List(self.values(node)),
            "dictionary" => self.dictionary(node),
            "parenthesized_expression" => {
                self.values(node).pop().unwrap_or(Value::List(Vec::new()))
            }
            "binary_operator" => {
                let (left, right) = (self.field(node, "left"), self.field(node, "right"));
                combined(left, self.field_text(node, "operator"), right)
            }
            "call" => self.call(node, None),
            "assignment" | "augmented_assignment" => self.assignment(node),
            "if_statement" => self.branches(node),
            "function_definition" => self.definition(node),
            "list_comprehension" | "dictionary_comprehension" => self.comprehension(node),
            _ => Value::Computed(self.values(node)),
        };
        self.depth -= 1;
        value
    }

    /// In the body, each variable of a loop stands for anything that the loop runs over.
    fn comprehension(&mut self, node: Node) -> Value {
        let outer = self.locals.clone();
        let (loops, rest): (Vec<_>, Vec<_>) = children(node)
            .into_iter()
            .partition(|child| child.kind() == "for_in_clause");
        let mut values = Vec::new();
        for clause in loops {
            let items = self.field(clause, "right");
            let names = self
                .field_text(clause, "left")
                .split(|c: char| !c.is_alphanumeric() && c != '_');
            self.locals.extend(
                names
                    .filter(|name| !name.is_empty())
                    .map(|name| (name.to_owned(), Value::Computed(vec![items.clone()]))),
            );
            values.push(items);
        }
        values.extend(rest.into_iter().map(|child| self.value(child)));
        self.locals = outer;
        Value::Computed(values)
    }

    fn string(&mut self, node: Node) -> Value {
        let (Some(start), Some(end)) = (node.child(0), children(node).pop()) else {
            return Value::Computed(Vec::new());
        };
        let written = self
            .text
            .get(start.end_byte()..end.start_byte())
            .unwrap_or_default();
        let is_raw = self.source_of(start).starts_with(['r', 'R']);
        let text = if is_raw {
            written.into()
        } else {
            unescaped(written)
        };
        self.file.literals.push(text.clone());
        Value::Text(text)
    }

    fn variable(&mut self, name: &str) -> Value {
        let known = self
            .locals
            .get(name)
            .or(self.file.constants.get(name))
            .or(self.surroundings.constants.get(name));
        match known.filter(|_| self.copied < COPY_LIMIT) {
            Some(value) => {
                self.copied += size(value);
                value.clone()
            }
            None => Value::Name(name.into()),
        }
    }

    fn dictionary(&mut self, node: Node) -> Value {
        let entry = |pair| (self.field(pair, "key"), self.field(pair, "value"));
        Value::Dictionary(children(node).into_iter().map(entry).collect())
    }

    fn assignment(&mut self, node: Node) -> Value {
        let name = self.field_text(node, "left");
        let value = match node.child_by_field_name("right") {
            // It may be in a loop or under a condition, so the result is not known.
            _ if node.kind() == "augmented_assignment" => {
                Value::Computed(vec![self.variable(name), self.field(node, "right")])
            }
            Some(right) if right.kind() == "call" => self.call(right, Some(name)),
            _ => self.field(node, "right"),
        };
        // A variable that is wrapped in itself again and again would be too deep to copy.
        let value = if depth(&value) < DEPTH_LIMIT {
            value
        } else {
            Value::Name(name.into())
        };
        match self.function {
            Some(_) => self.locals.insert(name.into(), value),
            None => self.file.constants.insert(name.into(), value),
        };
        Value::Computed(Vec::new())
    }

    fn branches(&mut self, node: Node) -> Value {
        let attribute = self.field_text(node, "condition").split_once(".attr.");
        let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
        let attribute = attribute.filter(|(context, name)| is_name(context) && is_name(name));
        for child in children(node) {
            self.conditions.push(match attribute {
                Some((_, name)) if child.kind() == "block" => Condition::Attribute(name.into()),
                _ => Condition::Other,
            });
            self.value(child);
            self.conditions.pop();
        }
        Value::Computed(Vec::new())
    }

    /// A parameter has the value that a caller gives it, or else its default.
    fn definition(&mut self, node: Node) -> Value {
        let name = self.field_text(node, "name");
        self.file.functions.push(name.into());
        let outer_function = self.function.replace(name.into());
        let outer_locals = std::mem::take(&mut self.locals);
        let caller = self.surroundings.callers.get(name);
        let parameters = node
            .child_by_field_name("parameters")
            .into_iter()
            .flat_map(children);
        for (index, parameter) in parameters.enumerate() {
            let (name, value) = match self.field_text(parameter, "name") {
                "" => (self.source_of(parameter), Value::Computed(Vec::new())),
                name => (name, self.field(parameter, "value")),
            };
            let given = caller.and_then(|call| call.keyword(name).or(call.positional.get(index)));
            self.locals
                .insert(name.into(), given.cloned().unwrap_or(value));
        }
        self.field(node, "body");
        (self.function, self.locals) = (outer_function, outer_locals);
        Value::Computed(Vec::new())
    }

    fn call(&mut self, node: Node, assigned_to: Option<&str>) -> Value {
        let mut call = Call {
            assigned_to: assigned_to.map(str::to_owned),
            inside: self.function.clone(),
            conditions: self.conditions.clone(),
            file: self.path.into(),
            line: node.start_position().row + 1,
            ..Call::default()
        };
        let mut receiver = None;
        match node.child_by_field_name("function") {
            Some(method) if method.kind() == "attribute" => {
                call.function = self.field_text(method, "attribute").into();
                let extension = self.imports.get(self.field_text(method, "object"));
                call.loaded_from = extension.map(|import| import.file.clone());
                receiver = Some(self.field(method, "object"));
            }
            _ => self.set_function(&mut call, self.field_text(node, "function")),
        }
        // The calls among its arguments come after it.
        let index = self.file.calls.len();
        self.file.calls.push(Call::default());
        for argument in node
            .child_by_field_name("arguments")
            .into_iter()
            .flat_map(children)
        {
            match argument.kind() {
                "keyword_argument" => {
                    let name = self.field_text(argument, "name").into();
                    call.keywords.push((name, self.field(argument, "value")));
                }
                _ => call.positional.push(self.value(argument)),
            }
        }
        if call.function == "maybe"
            && let Some(Value::Name(rule)) = call
                .keyword("repo_rule")
                .or(call.positional.first())
                .cloned()
        {
            self.set_function(&mut call, &rule);
        }
        self.note_imports(&call);
        let result = result_of(&call, receiver);
        self.file.calls[index] = call;
        result
    }

    fn set_function(&self, call: &mut Call, name: &str) {
        let import = self.imports.get(name);
        call.function = import.map_or(name, |import| &import.symbol).into();
        call.loaded_from = import.map(|import| import.file.clone());
    }

    fn note_imports(&mut self, call: &Call) {
        let Some(file) = call.file_loaded() else {
            return;
        };
        let symbols = call.positional[1..].iter().filter_map(Value::as_text);
        let renamed = call.keywords.iter().filter(|_| call.function == "load");
        let names = symbols
            .map(|symbol| (call.assigned_to.as_deref().unwrap_or(symbol), symbol))
            .chain(renamed.filter_map(|(name, symbol)| Some((name.as_str(), symbol.as_text()?))));
        for (name, symbol) in names {
            let import = Import {
                file: file.into(),
                symbol: symbol.into(),
            };
            self.imports.insert(name.into(), import);
        }
    }
}

fn result_of(call: &Call, receiver: Option<Value>) -> Value {
    let known = match (&*call.function, &receiver) {
        ("Label" | "clean_dep", _) => call.text_at(0).map(|label| match call.file.parent() {
            Some(folder) if label.starts_with(':') => format!("//{}{label}", folder.display()),
            _ => label.into(),
        }),
        ("str", _) => call.text_at(0).map(str::to_owned),
        ("format", Some(Value::Text(pattern))) => formatted(pattern, call),
        _ => None,
    };
    let by_keyword = call.keywords.iter().map(|(_, value)| value);
    let parts = || {
        receiver
            .iter()
            .chain(&call.positional)
            .chain(by_keyword)
            .cloned()
            .collect()
    };
    known.map_or_else(|| Value::Computed(parts()), Value::Text)
}

/// `pattern.format(…)`, if every field's value is known.
fn formatted(pattern: &str, call: &Call) -> Option<String> {
    let mut pieces = pattern.split('{');
    let mut text = pieces.next()?.to_owned();
    for (index, piece) in pieces.enumerate().take_while(|_| pattern.len() < 4096) {
        let (field, rest) = piece.split_once('}')?;
        text += match field {
            "" => call.text_at(index),
            _ => call
                .text(field)
                .or_else(|| call.text_at(field.parse().ok()?)),
        }
        .filter(|value| value.len() < 4096)?;
        text += rest;
    }
    (pattern.len() < 4096).then_some(text)
}

fn combined(left: Value, operator: &str, right: Value) -> Value {
    match (left, operator, right) {
        (Value::Text(left), "+", Value::Text(right)) => Value::Text(left + &right),
        (Value::List(left), "+", Value::List(right)) => Value::List([left, right].concat()),
        (Value::Text(pattern), "%", values)
            if is_known(&values)
                && pattern.matches('%').count() == values.strings().len()
                && pattern.matches("%s").count() == values.strings().len() =>
        {
            let pieces = pattern
                .split("%s")
                .zip(values.strings().into_iter().chain([""]));
            Value::Text(pieces.flat_map(|(piece, value)| [piece, value]).collect())
        }
        (left, _, right) => Value::Computed(vec![left, right]),
    }
}

fn is_known(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().all(|item| item.as_text().is_some()),
        _ => value.as_text().is_some(),
    }
}

fn unescaped(written: &str) -> String {
    let mut text = String::new();
    let mut characters = written.chars().filter(|c| *c != '\r');
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('\n') | None => {}
            Some(quoted @ ('\\' | '"' | '\'')) => text.push(quoted),
            Some(other) => text.extend(['\\', other]),
        }
    }
    text
}

fn parts(value: &Value) -> Vec<&Value> {
    match value {
        Value::Text(_) | Value::Name(_) => Vec::new(),
        Value::List(items) | Value::Computed(items) => items.iter().collect(),
        Value::Dictionary(entries) => entries
            .iter()
            .flat_map(|(key, value)| [key, value])
            .collect(),
    }
}

fn size(value: &Value) -> usize {
    let own = size_of::<Value>() + value.as_text().map_or(0, str::len);
    own + parts(value).into_iter().map(size).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    1 + parts(value).into_iter().map(depth).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(text: &str, name: &str) -> Call {
        let calls = parse(Path::new("BUILD"), text).calls;
        let found = calls.into_iter().find(|call| call.is_named(name));
        found.unwrap_or_else(|| panic!("{text}"))
    }

    #[test]
    fn a_path_is_known_however_it_is_spelled() {
        for path in [
            r#""/opt/cuda-12""#,
            "'''/opt/cuda-12'''",
            r#"("/opt/" + NAME + "-" + RELEASE)"#,
            r#""/opt/cuda-%s" % RELEASE"#,
            r#""/opt/%s-%s" % (NAME, RELEASE)"#,
            r#""/opt/{}-{v}".format(NAME, v = RELEASE)"#,
            "default",
        ] {
            let text = format!(
                "NAME = 'cuda'\r\nRELEASE = '12'  # or \"13\"\r\ndef f(default = '/opt/cuda-12'):\r\n  rule(\r\n    # path = 'no',\r\n    name = 'x', path = {path})\r\n"
            );
            let call = call(&text, "x");
            assert_eq!(call.text("path"), Some("/opt/cuda-12"), "{path}");
            assert_eq!((call.line, call.inside.as_deref()), (4, Some("f")));
        }
    }

    #[test]
    fn a_value_that_is_partly_known_is_unknown() {
        for start in [
            "x = 'a'\nfor n in names:\n  x += n",
            "x = 'lib%s.so.%d' % ('cudart', 12)",
            "x = '%s' % (other, 'a')",
        ] {
            assert_eq!(
                call(&format!("{start}\nrule(name = 'x', path = x)"), "x").text("path"),
                None,
                "{start}"
            );
        }
    }

    #[test]
    fn a_function_has_its_own_name_however_it_is_called() {
        for text in [
            "load('//:a.bzl', other = 'rule')\nother(name = 'x')",
            "other = use_repo_rule('//:a.bzl', 'rule')\nother(name = 'x')",
            "load('//:a.bzl', 'rule')\nmaybe(rule, name = 'x')",
            "load('//:a.bzl', 'rule')\nmaybe(name = 'x', repo_rule = rule)",
            "tags = use_extension('//:a.bzl', 'e', dev_dependency = True)\ntags.rule(name = 'x')",
        ] {
            let call = call(text, "x");
            assert_eq!(
                (&*call.function, call.loaded_from.as_deref()),
                ("rule", Some("//:a.bzl")),
                "{text}"
            );
        }
    }

    #[test]
    fn text_that_only_looks_like_a_call_is_none() {
        let text = "'''\nrule(name = \"a\")\n'''\n# rule(name = 'b')\nrule(name = 'c', cmd = \"rule(name = 'd') # \\\")\")";
        let calls = parse(Path::new("BUILD"), text).calls;
        assert_eq!(calls.len(), 1);
        assert_eq!(calls[0].text("cmd"), Some("rule(name = 'd') # \")"));
    }

    #[test]
    fn a_file_that_is_broken_or_absurd_hides_nothing_after_it() {
        for start in [
            "x = %{placeholder}\n".to_owned(),
            format!("x = {}{}\n", "[".repeat(5000), "]".repeat(5000)),
            format!("x = 'ab'\n{}", "x = x + x\n".repeat(200)),
            format!("x = []\n{}", "x = [x]\n".repeat(5000)),
        ] {
            assert_eq!(call(&(start + "rule(name = 'x')\n"), "x").function, "rule");
        }
    }
}
