//! Notes the texts that reach Spring AI.

use super::text::{Part, Text};
use super::value::{Value, Variables};
use super::{Machine, Sighting};
use crate::lint::java::shape::shape_of;
use crate::lint::java::{Origin, Renderer, Site, Source, Usage};
use crate::lint::project::Kind;
use crate::lint::{Role, Route};

impl Sighting {
    /// A later pass saw the same text with more knowledge; only the role of this one is kept.
    pub(super) fn supersede(&mut self) {
        if self.entry.is_some() {
            self.usage = Usage::new(self.usage.role, Route::Unknown);
        }
    }
}

impl<'p> Machine<'p> {
    /// The usage of a text that goes through `renderer`, which is `None` if it could not be traced.
    pub(super) fn rendering(
        &self,
        role: Role,
        renderer: Option<Renderer>,
        variables: &Variables<'p>,
    ) -> Usage {
        let route = match renderer {
            Some(renderer) if renderer.no_op => Route::NotRendered,
            Some(_) => Route::Rendered,
            None => Route::Unknown,
        };
        let fed = variables
            .entries
            .iter()
            .map(|(key, value)| (key.clone(), self.origin_of(value)));
        Usage {
            renderer: renderer.unwrap_or(Renderer::DEFAULT),
            fed: fed.collect(),
            open: variables.open,
            ..Usage::new(role, route)
        }
    }

    /// Notes that `text` is sent at `site`, and returns the sightings of all that it is made of.
    pub(super) fn sight(&mut self, text: &Value<'p>, usage: Usage, site: Site) -> Vec<usize> {
        self.record(
            text,
            &Usage {
                site: Some(site),
                ..usage
            },
            site,
        )
    }

    /// Notes the role of a text where it is set up, in case its sending is never found.
    pub(super) fn sight_role(&mut self, text: &Value<'p>, role: Role, site: Site) {
        if role == Role::System {
            self.record(text, &Usage::new(role, Route::Unknown), site);
        }
    }

    /// Notes that the code fills in a prompt file by hand, in case its sending is never found.
    pub(super) fn sight_rewrite(&mut self, text: &Text<'p>) {
        for part in &text.parts {
            if let Part::File(file) = *part
                && self.index.sources.project.files[file].kind == Kind::Prompt
            {
                let usage = Usage {
                    doubtful: true,
                    ..Usage::new(Role::Unknown, Route::Unknown)
                };
                self.run.sightings.push(Sighting {
                    source: Source::File(file),
                    usage,
                    entry: self.entry,
                });
            }
        }
    }

    fn record(&mut self, value: &Value<'p>, usage: &Usage, site: Site) -> Vec<usize> {
        let mut sightings = Vec::new();
        for alternative in value.alternatives() {
            if let Value::Exchange(earlier) = alternative {
                sightings.extend(earlier.iter());
                continue;
            }
            let mut text = self.text_of(alternative, site);
            for part in &mut text.parts {
                if let Part::Rendered(earlier, at) = part {
                    self.set_role(earlier, usage.role);
                    sightings.extend(earlier.iter());
                    if usage.route == Route::Rendered {
                        let has_braces = earlier.iter().any(|index| self.prints_braces(*index));
                        *part = Part::Gap(Origin::Rendered { has_braces }, *at);
                    }
                }
            }
            let doubtful = self.doubtful || text.altered || value.alternatives().len() > 1;
            for (source, splices) in text.sources() {
                sightings.push(self.run.sightings.len());
                let usage = Usage {
                    doubtful,
                    rewritten: text.altered,
                    in_scope: match usage.route {
                        Route::NotRendered => {
                            self.names.iter().map(|name| (*name).to_owned()).collect()
                        }
                        _ => Vec::new(),
                    },
                    partial: !text.is_whole(),
                    splices,
                    ..usage.clone()
                };
                self.run.sightings.push(Sighting {
                    source,
                    usage,
                    entry: self.entry,
                });
            }
        }
        sightings.sort_unstable();
        sightings.dedup();
        sightings
    }

    /// Whether a render surely puts out a `{`: from an escape, or from a schema that it is fed.
    fn prints_braces(&self, sighting: usize) -> bool {
        let Some(Sighting { source, usage, .. }) = self.run.sightings.get(sighting) else {
            return false;
        };
        let text = match source {
            Source::File(file) => self.index.sources.project.text(*file),
            Source::Inline(inline) => &inline.text,
        };
        let delimiters = usage.renderer.delimiters.unwrap_or_default();
        let is_printed = |key: &str| text.contains(&delimiters.around(key));
        text.contains(if delimiters.start == '{' {
            "\\{"
        } else {
            "{\""
        }) || usage
            .fed
            .iter()
            .any(|(key, origin)| *origin == Origin::Schema && is_printed(key))
    }

    fn update(&mut self, sightings: &[usize], change: impl Fn(&mut Usage)) {
        for &index in sightings {
            self.run
                .sightings
                .get_mut(index)
                .into_iter()
                .for_each(|sighting| change(&mut sighting.usage));
        }
    }

    /// A template's output takes the role in which it is finally sent.
    fn set_role(&mut self, sightings: &[usize], role: Role) {
        self.update(sightings, |usage| {
            if usage.role != Role::System && role != Role::Unknown {
                usage.role = role;
            }
        });
    }

    /// Notes that `reply` is parsed as `target`.
    pub(super) fn note_reply(&mut self, reply: &Value<'p>, target: &Value<'p>, entity: bool) {
        let target = match target {
            Value::Converter(target) => target,
            target => target,
        };
        let shape = match target {
            Value::ClassLiteral(declared, from) => shape_of(self.index, declared, from),
            _ => None,
        };
        for alternative in reply.alternatives() {
            if let Value::Exchange(sightings) = alternative {
                self.update(sightings, |usage| {
                    (usage.entity, usage.reply) = (entity, shape.clone())
                });
            }
        }
    }
}
