//! A string of which some parts are known.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::lint::java::source::Literal;
use crate::lint::java::usage::GAP_MARKS;
use crate::lint::java::{Inline, Origin, Site, Source, Splice};
use crate::lint::project::FileId;

/// Doubling a string again and again must not double the trace's memory.
const MAX_PARTS: usize = 2000;

static FORMAT_SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%([0-9]+\$)?[-#+0,]*[0-9]*(?:\.[0-9]+)?[sSdfbn%]").expect("a valid pattern")
});

#[derive(Clone, PartialEq)]
pub enum Part<'p> {
    Written(&'p Literal, Range<usize>),
    /// Known, but written nowhere: a property made of others, or the name of an enum's constant.
    Computed(String),
    File(FileId),
    Gap(Origin, Site),
    /// What a template printed, with the sightings of that template.
    Rendered(Vec<usize>, Site),
}

#[derive(Clone, Default, PartialEq)]
pub struct Text<'p> {
    pub parts: Vec<Part<'p>>,
    pub splices: Vec<Splice>,
    /// It was changed in a way that was not followed.
    pub altered: bool,
}

impl<'p> Text<'p> {
    pub fn of(part: Part<'p>) -> Self {
        Self {
            parts: vec![part],
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts
            .iter()
            .all(|part| matches!(part, Part::Written(_, range) if range.is_empty()))
    }

    pub fn append(&mut self, other: Self) {
        self.altered |= other.altered;
        if self.parts.len() + self.splices.len() + other.parts.len() + other.splices.len()
            > MAX_PARTS
        {
            self.altered = true;
            return;
        }
        self.parts.extend(other.parts);
        self.splices.extend(other.splices);
    }

    pub fn constant(&self) -> Option<String> {
        let known = self.parts.iter().map(|part| match part {
            Part::Written(literal, range) => literal.text.get(range.clone()),
            Part::Computed(text) => Some(text.as_str()),
            _ => None,
        });
        known
            .collect::<Option<String>>()
            .filter(|_| !self.altered && self.splices.is_empty())
    }

    /// The least trusted of the things that it is made of.
    pub fn origin(&self) -> Origin {
        let of_parts = self.parts.iter().map(|part| match part {
            Part::Gap(origin, _) => origin,
            Part::Rendered(..) => &Origin::Unknown,
            _ => &Origin::Fixed,
        });
        least_trusted(
            of_parts
                .chain(self.splices.iter().map(|splice| &splice.origin))
                .cloned(),
        )
    }

    /// `String.format`. The specifiers of a file are noted, since its text is not at hand.
    pub fn formatted(&self, arguments: &[Self], file_text: impl Fn(FileId) -> &'p str) -> Self {
        let mut result = Self {
            parts: Vec::new(),
            ..self.clone()
        };
        let mut in_order = arguments.iter();
        let mut argument = |specifier: &str| match specifier
            .strip_prefix('%')
            .and_then(|rest| rest.split_once('$'))
        {
            Some((number, _)) => arguments.get(number.parse::<usize>().ok()?.checked_sub(1)?),
            None if specifier.ends_with(['%', 'n']) => None,
            None => in_order.next(),
        };
        for part in &self.parts {
            let Part::Written(literal, range) = part else {
                result.parts.push(part.clone());
                if let Part::File(file) = part {
                    for found in FORMAT_SPECIFIER.find_iter(file_text(*file)).take(MAX_PARTS) {
                        let origin = argument(found.as_str()).map_or(Origin::Fixed, Self::origin);
                        result.splices.push(Splice {
                            marker: found.as_str().to_owned(),
                            origin,
                        });
                    }
                }
                continue;
            };
            let mut copied = range.start;
            for found in
                FORMAT_SPECIFIER.find_iter(literal.text.get(range.clone()).unwrap_or_default())
            {
                result
                    .parts
                    .push(Part::Written(literal, copied..range.start + found.start()));
                let plain = || {
                    Self::of(Part::Computed(
                        if found.as_str() == "%n" { "\n" } else { "%" }.to_owned(),
                    ))
                };
                result.append(argument(found.as_str()).cloned().unwrap_or_else(plain));
                copied = range.start + found.end();
            }
            result.parts.push(Part::Written(literal, copied..range.end));
        }
        result
    }

    /// The files and the inline template that it is made of, each with what is spliced into it.
    pub fn sources(&self) -> Vec<(Source, Vec<Splice>)> {
        let mut sources = Vec::new();
        let mut inline = Inline::default();
        let mut splices = self.splices.clone();
        for (part, mark) in self.parts.iter().zip(GAP_MARKS) {
            let origin = match part {
                Part::Written(literal, range) => {
                    copy_written(literal, range, &mut inline);
                    continue;
                }
                Part::Computed(text) if text.trim().is_empty() => {
                    inline.text.push_str(text);
                    continue;
                }
                Part::File(file) => {
                    sources.push((Source::File(*file), self.splices.clone()));
                    Origin::Fixed
                }
                Part::Computed(_) | Part::Rendered(..) => Origin::Fixed,
                Part::Gap(origin, site) => {
                    inline.anchors.push((inline.text.len(), *site));
                    origin.clone()
                }
            };
            inline.text.push(mark);
            splices.push(Splice {
                marker: mark.to_string(),
                origin,
            });
        }
        if !inline.anchors.is_empty() {
            sources.push((Source::Inline(inline), splices));
        }
        sources
    }

    /// Whether one file, or literals alone, are all of it.
    pub fn is_whole(&self) -> bool {
        self.parts.len() == 1 && matches!(self.parts.first(), Some(Part::File(_)))
            || self
                .parts
                .iter()
                .all(|part| matches!(part, Part::Written(..)))
    }
}

fn copy_written(literal: &Literal, range: &Range<usize>, inline: &mut Inline) {
    let first = literal
        .anchors
        .partition_point(|(start, _)| *start <= range.start)
        .saturating_sub(1);
    for &(start, site) in literal
        .anchors
        .iter()
        .skip(first)
        .take_while(|(start, _)| *start < range.end)
    {
        let at = site.at + range.start.saturating_sub(start);
        inline.anchors.push((
            inline.text.len() + start.saturating_sub(range.start),
            Site { at, ..site },
        ));
    }
    inline
        .text
        .push_str(literal.text.get(range.clone()).unwrap_or_default());
}

pub fn least_trusted(origins: impl Iterator<Item = Origin>) -> Origin {
    let distrust = |origin: &Origin| match origin {
        Origin::Fixed => 0,
        Origin::Unknown | Origin::Record(_) | Origin::Rendered { .. } => 1,
        Origin::Schema => 2,
        Origin::Argument(_) => 3,
        Origin::Request(_) => 4,
        Origin::Secret => 5,
    };
    origins.max_by_key(distrust).unwrap_or(Origin::Fixed)
}
