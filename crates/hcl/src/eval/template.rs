//! Quoted strings, heredocs and template files. One with unknown parts is unknown, and keeps a sketch of its text.

use std::rc::Rc;

use hcl_edit::template::{Directive, Element, Strip, Template};

use super::RootRun;
use super::expression::{Context, Form};
use crate::value::{BYTES_PER_STEP, Data, Outcome, Stop, Unknown, UnknownCause, Value, json};

/// Text that is put together from values.
pub(super) struct Builder<'r, 'a> {
    run: &'r RootRun<'a>,
    text: String,
    unknown: Option<Rc<Unknown>>,
}

impl<'r, 'a> Builder<'r, 'a> {
    pub(super) fn new(run: &'r RootRun<'a>) -> Self {
        Self { run, text: String::new(), unknown: None }
    }

    pub(super) fn push(&mut self, text: &str) -> Outcome<()> {
        self.run.spend(1 + text.len() / BYTES_PER_STEP)?;
        self.text += text;
        Ok(())
    }

    pub(super) fn push_value(&mut self, value: &Value) -> Outcome<()> {
        self.run.spend(value.weight())?;
        let (text, unknown) = match (value.to_text(), &value.data) {
            (Ok(text), _) => return self.push(&text),
            (Err(Stop::Unknown(unknown)), Data::Encoded(_, inner)) => (json::write(inner).text, unknown),
            (_, Data::Unknown(unknown)) => {
                // Two values that are made from one unknown may differ, so the marker also holds its place.
                let vague = || unknown.derived_marker(value.span);
                (value.sketch().unwrap_or_else(vague), unknown.clone())
            }
            (Err(stop), _) => return Err(stop),
        };
        self.unknown.get_or_insert(unknown);
        self.push(&text)
    }

    pub(super) fn finish(self) -> Value {
        match self.unknown {
            None => self.text.as_str().into(),
            Some(unknown) => {
                self.run.doubt();
                Unknown { sketch: Some(self.text.into()), ..unknown.derived() }.into()
            }
        }
    }
}

fn strips(element: &Element) -> (bool, bool) {
    let (first, last) = match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(inner) => (inner.strip, inner.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(each) => (each.for_expr.strip, each.endfor_expr.strip),
        },
    };
    (first.strip_start(), last.strip_end())
}

fn stripped(text: &str, form: Form, (at_start, at_end): (bool, bool)) -> String {
    let mut lines: Vec<&str> =
        if form == Form::Quoted { vec![text] } else { text.split_inclusive('\n').collect() };
    if let Some(first) = lines.first_mut().filter(|_| at_start) {
        *first = first.trim_start();
    }
    if let Some(last) = lines.last_mut().filter(|_| at_end) {
        *last = last.trim_end();
    }
    lines.concat()
}

impl Context<'_, '_> {
    pub(super) fn template(self, template: &Template, form: Form) -> Outcome<Value> {
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.eval(&only.expr);
        }
        let mut out = Builder::new(self.run());
        self.render(template, form, (false, false), &mut out)?;
        Ok(out.finish())
    }

    /// `edges` says whether what stands before and after the template strips it.
    fn render(self, template: &Template, form: Form, edges: (bool, bool), out: &mut Builder) -> Outcome<()> {
        let elements: Vec<&Element> = template.iter().collect();
        for (index, element) in elements.iter().enumerate() {
            match element {
                Element::Literal(text) => {
                    let at_start = index.checked_sub(1).map_or(edges.0, |before| strips(elements[before]).1);
                    let at_end = elements.get(index + 1).map_or(edges.1, |after| strips(after).0);
                    if form == Form::Dedented && (at_start || at_end) {
                        // OpenTofu strips before it takes the indentation off, and the parser does so after.
                        let unknown =
                            Unknown::new(UnknownCause::Unsupported, "the indentation of a heredoc with `~`");
                        out.unknown.get_or_insert(unknown.into());
                    }
                    out.push(&stripped(text, form, (at_start, at_end)))?;
                }
                Element::Interpolation(inner) => out.push_value(&self.eval(&inner.expr)?)?,
                Element::Directive(directive) => self.run().deeper(|| self.direct(directive, form, out))?,
            }
        }
        Ok(())
    }

    fn direct(self, directive: &Directive, form: Form, out: &mut Builder) -> Outcome<()> {
        let between = |open: Strip, close: Strip| (open.strip_end(), close.strip_start());
        match directive {
            Directive::If(choice) => {
                let (then, otherwise, end) =
                    (&choice.if_expr, choice.else_expr.as_ref(), choice.endif_expr.strip);
                if self.eval(&then.cond_expr)?.to_flag()? {
                    self.render(
                        &then.template,
                        form,
                        between(then.strip, otherwise.map_or(end, |it| it.strip)),
                        out,
                    )
                } else {
                    otherwise
                        .map_or(Ok(()), |it| self.render(&it.template, form, between(it.strip, end), out))
                }
            }
            Directive::For(each) => {
                let (head, edges) = (&each.for_expr, between(each.for_expr.strip, each.endfor_expr.strip));
                let names = (head.key_var.as_ref().map(|name| name.as_str()), head.value_var.as_str());
                self.for_each(names, &head.collection_expr, |context| {
                    context.render(&head.template, form, edges, out)
                })
            }
        }
    }
}
