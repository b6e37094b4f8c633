//! `PromptTemplate` and its kin, renderers, messages, and the classes that feed a template themselves.

use std::rc::Rc;

use super::text::{Part, Text};
use super::value::{Id, Template, Value, Variables};
use super::{Call, Machine};
use crate::lint::java::{Origin, Renderer, Site, Usage};
use crate::lint::{Delimiters, Role, Route};

const FEEDERS: [(&str, &[&str]); 12] = [
    (
        "QuestionAnswerAdvisor",
        &["query", "question_answer_context"],
    ),
    (
        "VectorStoreChatMemoryAdvisor",
        &["instructions", "long_term_memory"],
    ),
    ("PromptChatMemoryAdvisor", &["instructions", "memory"]),
    ("ContextualQueryAugmenter", &["query", "context"]),
    ("RewriteQueryTransformer", &["target", "query"]),
    ("CompressionQueryTransformer", &["history", "query"]),
    ("TranslationQueryTransformer", &["targetLanguage", "query"]),
    ("MultiQueryExpander", &["number", "query"]),
    ("RelevancyEvaluator", &["query", "response", "context"]),
    ("FactCheckingEvaluator", &["document", "claim"]),
    ("KeywordMetadataEnricher", &["context_str"]),
    ("SummaryMetadataEnricher", &["context_str"]),
];

fn role_of(class: &str, suffix: &str) -> Option<Role> {
    match class.strip_suffix(suffix)? {
        "System" => Some(Role::System),
        "User" => Some(Role::User),
        "Assistant" => Some(Role::Assistant),
        "" => Some(Role::Unknown),
        _ => None,
    }
}

impl<'p> Machine<'p> {
    /// Constructors and static methods of Spring AI.
    pub(super) fn call_spring_class(
        &mut self,
        class: &str,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let first = call.argument(0);
        if let Some((_, keys)) = FEEDERS.iter().find(|(name, _)| *name == class) {
            return Some(self.call_feeder(keys, call));
        }
        Some(match (class, call.name) {
            ("ChatClient", "create" | "builder") => self.new_client(),
            ("StTemplateRenderer", "builder") => self.new_renderer(Renderer::DEFAULT),
            ("StTemplateRenderer", "new") => {
                let renderer = self.new_renderer(Renderer::DEFAULT);
                for (name, argument) in
                    ["startDelimiterToken", "endDelimiterToken", "validationMode"]
                        .into_iter()
                        .zip(call.arguments)
                {
                    self.call(
                        &renderer,
                        &Call {
                            name,
                            arguments: std::slice::from_ref(argument),
                            site: call.site,
                        },
                    );
                }
                renderer
            }
            ("NoOpTemplateRenderer", "new") => self.new_renderer(Renderer {
                no_op: true,
                ..Renderer::DEFAULT
            }),
            ("BeanOutputConverter", "new") => Value::Converter(Rc::new(first.clone())),
            ("ChatPromptTemplate", "new") => return Some(self.chat_template(first)),
            ("Prompt", "new") => self.exchange(std::slice::from_ref(first), Role::User, call.site),
            ("Prompt", "builder") => Value::Message(Role::User, Rc::new(Value::Null)),
            (_, "new" | "builder") if let Some(role) = role_of(class, "PromptTemplate") => {
                self.new_template(role, call)
            }
            (_, "new") => self.exchange(
                std::slice::from_ref(first),
                role_of(class, "Message").filter(|role| *role != Role::Unknown)?,
                call.site,
            ),
            (_, "builder") => Value::Message(
                role_of(class, "Message").filter(|role| *role != Role::Unknown)?,
                Rc::new(Value::Null),
            ),
            _ => return None,
        })
    }

    /// It renders each of its children with the same map.
    fn chat_template(&self, children: &Value<'p>) -> Value<'p> {
        match children {
            Value::List(children) => children.iter().cloned().fold(Value::Null, Value::or),
            _ => Value::Unknown,
        }
    }

    fn new_renderer(&mut self, renderer: Renderer) -> Value<'p> {
        Value::Renderer(self.heap.renderers.add(Some(renderer)))
    }

    pub(super) fn renderer_of(&self, value: &Value<'p>) -> Option<Renderer> {
        let Value::Renderer(renderer) = value else {
            return None;
        };
        self.heap.renderers[*renderer]
    }

    pub(super) fn call_renderer(
        &mut self,
        id: Id<Option<Renderer>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let renderer = self.heap.renderers[id]?;
        let Delimiters { start, end } = renderer.delimiters.unwrap_or_default();
        let with_delimiters = |start, end| {
            Some(Renderer {
                delimiters: Some(Delimiters::new(start, end).ok()?),
                ..renderer
            })
        };
        self.heap.renderers[id] = match (call.name, call.argument(0)) {
            ("startDelimiterToken", Value::Char(start)) => with_delimiters(*start, end),
            ("endDelimiterToken", Value::Char(end)) => with_delimiters(start, *end),
            ("validationMode", mode) => Some(Renderer {
                strict: *mode == Value::Library("THROW"),
                ..renderer
            }),
            ("validateStFunctions", _) => Some(Renderer {
                demands_builtins: true,
                ..renderer
            }),
            ("build", _) => Some(renderer),
            ("apply", text) => {
                let usage = self.rendering(
                    Role::Unknown,
                    Some(renderer),
                    &self.variables_of(call.argument(1)),
                );
                return Some(
                    Text::of(Part::Rendered(
                        self.sight(text, usage, call.site),
                        call.site,
                    ))
                    .into(),
                );
            }
            _ => None,
        };
        Some(Value::Renderer(id))
    }

    fn new_template(&mut self, role: Role, call: &Call<'p, '_>) -> Value<'p> {
        let text = call.argument(0).clone();
        self.sight_role(&text, role, call.site);
        // The milestones of 1.0 also took the variables here.
        let variables = call
            .arguments
            .get(1)
            .map(|map| self.variables_of(map))
            .unwrap_or_default();
        Value::Template(self.heap.templates.add(Template {
            role,
            text,
            variables,
            renderer: Some(Renderer::DEFAULT),
        }))
    }

    pub(super) fn call_template(
        &mut self,
        id: Id<Template<'p>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let first = call.argument(0);
        match call.name {
            "template" | "resource" => self.heap.templates[id].text = first.clone(),
            "variables" => self.heap.templates[id].variables = self.variables_of(first),
            "renderer" => self.heap.templates[id].renderer = self.renderer_of(first),
            "add" => self.heap.templates[id]
                .variables
                .put(first, call.argument(1).clone()),
            "build" | "mutate" => {
                return Some(Value::Template(
                    self.heap.templates.add(self.heap.templates[id].clone()),
                ));
            }
            "getTemplate" => return Some(self.heap.templates[id].text.clone()),
            "render" => {
                return Some(
                    Text::of(Part::Rendered(
                        self.render(id, Role::Unknown, call),
                        call.site,
                    ))
                    .into(),
                );
            }
            "create" | "createMessage" | "createMessages" => {
                return Some(Value::Exchange(self.render(id, Role::User, call).into()));
            }
            _ => return None,
        }
        Some(Value::Template(id))
    }

    fn render(
        &mut self,
        id: Id<Template<'p>>,
        default_role: Role,
        call: &Call<'p, '_>,
    ) -> Vec<usize> {
        let Template {
            role,
            text,
            mut variables,
            renderer,
        } = self.heap.templates[id].clone();
        // A list is media. Options, which `create` also takes, cannot be told from an untraced map.
        if let Some(map) = call
            .arguments
            .first()
            .filter(|first| !matches!(first, Value::List(_)))
        {
            variables.extend(self.variables_of(map));
        }
        let role = if role == Role::Unknown {
            default_role
        } else {
            role
        };
        self.sight(&text, self.rendering(role, renderer, &variables), call.site)
    }

    pub(super) fn call_feeder(
        &mut self,
        keys: &'static [&'static str],
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        let fed = if call.name == "emptyContextPromptTemplate" {
            &[]
        } else {
            keys
        };
        let entries = fed
            .iter()
            .map(|&key| (key.to_owned(), Value::Scalar))
            .collect();
        let role = if call.name.starts_with("system") {
            Role::System
        } else {
            Role::User
        };
        let takes_text = matches!(call.name, "evaluationPrompt" | "userTextAdvise")
            || call.name == "new" && keys.contains(&"context_str");
        let fed = Variables {
            entries,
            open: false,
        };
        for argument in call.arguments.iter().flat_map(Value::alternatives) {
            let (text, mut variables, renderer) = match argument {
                Value::Template(id) => {
                    let Template {
                        text,
                        variables,
                        renderer,
                        ..
                    } = self.heap.templates[*id].clone();
                    (text, variables, renderer)
                }
                Value::Text(_) if takes_text => (
                    argument.clone(),
                    Variables::default(),
                    Some(Renderer::DEFAULT),
                ),
                _ => continue,
            };
            variables.extend(fed.clone());
            // One constructor may take two templates, which are fed differently.
            let renderer = renderer.filter(|_| {
                call.arguments
                    .iter()
                    .filter(|other| matches!(other, Value::Template(_)))
                    .count()
                    < 2
            });
            self.sight(&text, self.rendering(role, renderer, &variables), call.site);
        }
        Value::Feeder(keys)
    }

    pub(super) fn call_message_builder(
        &mut self,
        role: Role,
        text: &Rc<Value<'p>>,
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        match call.name {
            "text" | "content" | "messages" => {
                Value::Message(role, Rc::new(Value::List(call.arguments.into())))
            }
            "build" => self.exchange(std::slice::from_ref(text), role, call.site),
            _ => Value::Message(role, Rc::clone(text)),
        }
    }

    /// Gathers ready-made messages. Plain text among them is sent as it is, in `role`.
    pub(super) fn exchange(&mut self, contents: &[Value<'p>], role: Role, site: Site) -> Value<'p> {
        Value::Exchange(self.gather(contents, role, site).into())
    }

    pub(super) fn gather(&mut self, contents: &[Value<'p>], role: Role, site: Site) -> Vec<usize> {
        let items = |content: &Value<'p>| match content {
            Value::List(items) => items.to_vec(),
            single => vec![single.clone()],
        };
        let contents: Vec<_> = contents
            .iter()
            .flat_map(items)
            .flat_map(|content| items(&content))
            .collect();
        contents
            .iter()
            .flat_map(|content| self.sight(content, Usage::new(role, Route::NotRendered), site))
            .collect()
    }

    pub(super) fn call_converter(
        &mut self,
        target: &Value<'p>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        match call.name {
            "getFormat" | "getJsonSchema" => {
                Some(Text::of(Part::Gap(Origin::Schema, call.site)).into())
            }
            "convert" => {
                self.note_reply(call.argument(0), target, false);
                None
            }
            _ => None,
        }
    }
}
