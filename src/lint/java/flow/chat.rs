//! `ChatClient` and `ChatModel`.

use std::rc::Rc;

use super::value::{Chat, Id, Turn, Value, Variables};
use super::{Call, Machine};
use crate::lint::java::{Renderer, Site, Usage};
use crate::lint::{Role, Route};

/// Methods that lead from a reply or a prompt to its text.
const TO_TEXT: [&str; 12] = [
    "content",
    "chatResponse",
    "getResult",
    "getOutput",
    "getText",
    "getContent",
    "getContents",
    "trim",
    "strip",
    "replace",
    "replaceAll",
    "block",
];

impl<'p> Machine<'p> {
    pub(super) fn new_client(&mut self) -> Value<'p> {
        let turn = Turn {
            text: Value::Null,
            variables: Variables::default(),
            has_params: false,
        };
        let chat = Chat {
            system: turn.clone(),
            user: turn,
            renderer: Some(Renderer::DEFAULT),
            messages: Vec::new(),
            branch: self.branch,
        };
        Value::Chat(self.heap.chats.add(chat))
    }

    /// A client that was set up out of sight may have any default that the project sets anywhere.
    pub(super) fn untraced_client(&mut self) -> Value<'p> {
        let client = self.new_client();
        if let Value::Chat(id) = client {
            let chat = &mut self.heap.chats[id];
            let defaults = self.index.client_defaults;
            chat.system.variables.open = defaults.params || defaults.rendering_advisor;
            chat.user.variables.open = chat.system.variables.open;
            chat.renderer = chat
                .renderer
                .filter(|_| !self.index.client_defaults.renderer);
        }
        client
    }

    pub(super) fn doubt_client(&mut self, id: Id<Chat<'p>>) {
        // A built client cannot be changed; a builder or a request can.
        let chat = &mut self.heap.chats[id];
        if chat.branch != BUILT {
            chat.system.variables.open = true;
            chat.user.variables.open = true;
        }
    }

    fn copy_of(&mut self, id: Id<Chat<'p>>, branch: usize) -> Id<Chat<'p>> {
        self.heap.chats.add(Chat {
            branch,
            ..self.heap.chats[id].clone()
        })
    }

    /// Spring hands each bean a builder of its own.
    pub(super) fn own_copy(&mut self, bean: Value<'p>) -> Value<'p> {
        match bean {
            Value::Chat(id) if self.heap.chats[id].branch != BUILT => {
                Value::Chat(self.copy_of(id, self.branch))
            }
            other => other,
        }
    }

    pub(super) fn call_chat(&mut self, id: Id<Chat<'p>>, call: &Call<'p, '_>) -> Value<'p> {
        match call.name {
            "build" => return Value::Chat(self.copy_of(id, BUILT)),
            "mutate" | "clone" => return Value::Chat(self.copy_of(id, self.branch)),
            "prompt" => {
                let request = self.copy_of(id, self.branch);
                self.heap.chats[request].messages =
                    self.gather(call.arguments, Role::User, call.site);
                return Value::Chat(request);
            }
            "call" | "stream" => return self.send(id, call.site),
            "messages" => {
                let messages = self.gather(call.arguments, Role::User, call.site);
                self.heap.chats[id].messages.extend(messages);
            }
            "system" | "defaultSystem" => self.set_turn(id, Role::System, call),
            "user" | "defaultUser" => self.set_turn(id, Role::User, call),
            "templateRenderer" | "defaultTemplateRenderer" => {
                self.heap.chats[id].renderer = self.renderer_of(call.argument(0))
            }
            "advisors" | "defaultAdvisors" if self.index.client_defaults.rendering_advisor => {
                self.doubt_client(id);
                self.call_unknown(call);
            }
            // Other advisors, tools and options feed no template of the client's.
            _ => drop(self.call_unknown(call)),
        }
        Value::Chat(id)
    }

    fn set_turn(&mut self, id: Id<Chat<'p>>, role: Role, call: &Call<'p, '_>) {
        let argument = call.argument(0);
        match argument {
            Value::Lambda(_) | Value::MethodReference(..) => {
                drop(self.apply(argument, &[Value::Turn(id, role)], call.site))
            }
            _ => {
                self.set_text(id, role, argument, call.site);
                let may_be_function = |value: &Value<'p>| {
                    matches!(
                        value,
                        Value::Lambda(_) | Value::MethodReference(..) | Value::Injected(_)
                    )
                };
                self.heap.chats[id].turn(role).variables.open |=
                    argument.alternatives().iter().any(may_be_function);
            }
        }
    }

    fn set_text(&mut self, id: Id<Chat<'p>>, role: Role, text: &Value<'p>, site: Site) {
        self.sight_role(text, role, site);
        let always = self.heap.chats[id].branch == self.branch;
        let turn = self.heap.chats[id].turn(role);
        turn.text = if always {
            text.clone()
        } else {
            turn.text.clone().or(text.clone())
        };
    }

    pub(super) fn call_turn(
        &mut self,
        id: Id<Chat<'p>>,
        role: Role,
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        let mut params = Variables::default();
        match call.name {
            "text" => self.set_text(id, role, call.argument(0), call.site),
            "param" => params.put(call.argument(0), call.argument(1).clone()),
            "params" => params = self.variables_of(call.argument(0)),
            _ => {}
        }
        let turn = self.heap.chats[id].turn(role);
        turn.has_params |= params.open || !params.entries.is_empty();
        turn.variables.extend(params);
        Value::Turn(id, role)
    }

    fn send(&mut self, id: Id<Chat<'p>>, site: Site) -> Value<'p> {
        let Chat {
            system,
            user,
            renderer,
            mut messages,
            ..
        } = self.heap.chats[id].clone();
        for (role, turn) in [(Role::System, system), (Role::User, user)] {
            let usage = match (turn.has_params, turn.variables.open) {
                (true, _) => self.rendering(role, renderer, &turn.variables),
                (false, true) => Usage::new(role, Route::Unknown),
                (false, false) => Usage {
                    renderer: renderer.unwrap_or(Renderer::DEFAULT),
                    ..Usage::new(role, Route::NotRendered)
                },
            };
            messages.extend(self.sight(&turn.text, usage, site));
        }
        Value::Exchange(messages.into())
    }

    /// `model.call(..)`. On a receiver of unknown type it counts only if it is given a prompt.
    pub(super) fn call_model(
        &mut self,
        receiver: &Value<'p>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let is_model = *receiver == Value::Library("ChatModel")
            || matches!(call.argument(0), Value::Exchange(_));
        is_model.then(|| self.exchange(call.arguments, Role::User, call.site))
    }

    pub(super) fn call_exchange(
        &mut self,
        sightings: &Rc<[usize]>,
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        let exchange = Value::Exchange(Rc::clone(sightings));
        if TO_TEXT.contains(&call.name) {
            return exchange;
        }
        if matches!(call.name, "entity" | "responseEntity") {
            self.note_reply(&exchange, call.argument(0), true);
        }
        self.call_unknown(call)
    }
}

/// Stands for the branch of a client that is built, and so can no longer change.
const BUILT: usize = usize::MAX;
