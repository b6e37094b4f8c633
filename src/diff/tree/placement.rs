//! Infers the parents that a gap hides.
//!
//! Every place in the kind's schema is tried as the point where the hunk begins. It scores for
//! keys that belong there, for the right indentation, and for agreeing with the earlier hunks.

use super::{
    ABSENT, Node, Pair, Value,
    outline::Orphans,
    resemblance::{IMPOSSIBLE, resemblance},
    schema::{Schema, Shape, Step},
};

/// What contradicts an earlier hunk, which may itself have been misplaced.
const CONTRADICTION: f32 = -7.0;
/// Inside a list it may only mean that the hunk is in a later item.
const ANOTHER_ITEM: f32 = -0.08;
const PER_COLUMN_OFF: f32 = -1.5;
const PER_SHARED_PARENT: f32 = 0.05;
/// Two places whose scores are this close cannot be told apart.
const AS_LIKELY: f32 = 0.5;

pub struct Placer<'a> {
    pub schema: &'a Schema,
    /// The tool prints sorted keys at exact columns, where Helm prints what the chart wrote.
    pub canonical: bool,
    /// The object's own name and namespace, by its header.
    pub identity: [&'a str; 2],
    /// The chart indents by four.
    pub wide: bool,
    /// What the earlier hunks built.
    pub built: Pair<'a>,
    /// The path on which the last hunk ended.
    pub trail: &'a [usize],
}

pub struct Placement {
    /// Where the hunk begins.
    pub place: usize,
    /// For the old and the new side, how far down the place's path each group of orphans belongs.
    pub depths: [Vec<usize>; 2],
}

impl Placer<'_> {
    /// The likeliest place, and one under another parent that fits about as well.
    pub fn place(&self, sides: &[Vec<Orphans>; 2]) -> (Placement, Option<Placement>) {
        let firsts = || sides.iter().filter_map(|groups| groups.first());
        let mut best = (
            f32::MIN,
            Placement {
                place: 0,
                depths: sides.each_ref().map(|groups| vec![0; groups.len()]),
            },
        );
        let mut others = Vec::new();
        for place in 0..self.schema.0.len() {
            if !firsts().any(|group| self.fit(place, group) > IMPOSSIBLE / 2.0) {
                continue;
            }
            let path = &self.schema.0[place].path;
            let [(old_score, old), (new_score, new)] =
                [0, 1].map(|side| self.arrange(path, &sides[side], side));
            if ![&old, &new]
                .iter()
                .any(|depths| depths.first() == Some(&(path.len() - 1)))
            {
                continue;
            }
            let score = (old_score + new_score) / firsts().count() as f32 + self.continuity(path);
            let mut found = (
                score,
                Placement {
                    place,
                    depths: [old, new],
                },
            );
            if score > best.0 + 0.001 {
                std::mem::swap(&mut best, &mut found);
            }
            others.push(found);
        }
        // Which kind of container a field is in makes no difference to a rule.
        let parents = |placement: &Placement| {
            let steps = self.schema.0[placement.place]
                .path
                .iter()
                .map(|id| self.schema.0[*id].step);
            steps
                .filter(|step| !matches!(step, Step::Key(key) if key.ends_with("ontainers")))
                .collect::<Vec<_>>()
        };
        others.retain(|(score, other)| {
            *score > best.0 - AS_LIKELY && parents(other) != parents(&best.1)
        });
        let rival = others.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        (best.1, rival.map(|(_, placement)| placement))
    }

    /// The best depths for one side's groups, which climb the path from its end towards the root.
    fn arrange(&self, path: &[usize], groups: &[Orphans], side: usize) -> (f32, Vec<usize>) {
        let last = path.len() - 1;
        // For each depth, the best score so far that ends there; and for each group, whence it came.
        let mut scores = vec![0.0; path.len()];
        let mut came_from: Vec<Vec<usize>> = Vec::with_capacity(groups.len());
        for (index, group) in groups.iter().enumerate() {
            let steps = (0..path.len()).map(|depth| {
                let repeats_freely = index == 0 || self.is_opaque(path[depth]);
                let stay = (
                    scores[depth] + if repeats_freely { 0.0 } else { CONTRADICTION },
                    depth,
                );
                let climbs = (depth + 1..=last).map(|from| (scores[from], from));
                let (before, from) =
                    climbs.fold(stay, |best, next| if next.0 > best.0 { next } else { best });
                (
                    before
                        + self.fit(path[depth], group)
                        + self.agreement(path, depth, group, side),
                    from,
                )
            });
            let (next, from) = steps.unzip();
            scores = next;
            came_from.push(from);
        }
        let best = (0..path.len())
            .max_by(|a, b| scores[*a].total_cmp(&scores[*b]))
            .unwrap_or(0);
        let backwards = came_from.iter().rev().scan(best, |depth, from| {
            Some(std::mem::replace(depth, from[*depth]))
        });
        let mut depths: Vec<usize> = backwards.collect();
        depths.reverse();
        (scores[best], depths)
    }

    fn is_opaque(&self, place: usize) -> bool {
        matches!(
            self.schema.0[place].shape,
            Shape::Anything | Shape::Scalar(_)
        )
    }

    fn fit(&self, id: usize, group: &Orphans) -> f32 {
        let place = &self.schema.0[id];
        if place.shape == Shape::Scalar("") {
            // Only the rest of a long value, folded over several lines, lies under a scalar.
            let is_text =
                matches!(group.node.value, Value::Text(_)) && group.column >= place.column;
            return if is_text { -2.0 } else { IMPOSSIBLE };
        }
        let is_list = matches!(group.node.value, Value::List(_));
        let (least, most) = match place.shape {
            Shape::Anything if is_list && place.step != Step::Unknown => {
                (place.column.saturating_sub(2), usize::MAX)
            }
            Shape::Anything | Shape::Scalar(_) => (place.column, usize::MAX),
            _ if self.canonical => (place.column, place.column),
            _ if self.wide => (place.column, 2 * place.column + 4 * place.lists),
            _ => (place.column, place.column + 2 * place.lists),
        };
        let off = least.saturating_sub(group.column) * 2 + group.column.saturating_sub(most);
        if off > 0 && (self.canonical || id == 0 || group.column == 0) || off > 8 {
            return IMPOSSIBLE;
        }
        let continues_a_scalar = if matches!(place.shape, Shape::Scalar(_)) {
            -1.0
        } else {
            0.0
        };
        off as f32 * PER_COLUMN_OFF + continues_a_scalar + resemblance(self.schema, id, &group.node)
    }

    /// Whether the group's keys can stand beside the hidden key before them, and those seen earlier.
    fn agreement(&self, path: &[usize], depth: usize, group: &Orphans, side: usize) -> f32 {
        let keys = group.node.fields();
        let hidden = path.get(depth + 1).map(|next| self.schema.0[*next].step);
        if let (Some(Step::Key(hidden)), Some((first, _))) = (hidden, keys.first())
            && (group.node.get(hidden).is_some() || self.canonical && **first < *hidden)
        {
            return IMPOSSIBLE;
        }
        let is_metadata = depth == 1 && self.schema.0[path[1]].step == Step::Key("metadata");
        let is_foreign = |(key, own): (&str, &str)| {
            group
                .node
                .get(key)
                .is_some_and(|value| !own.is_empty() && !value.is(own))
        };
        if is_metadata
            && (side == 0 || self.canonical)
            && ["name", "namespace"]
                .into_iter()
                .zip(self.identity)
                .any(is_foreign)
        {
            return CONTRADICTION;
        }
        match self.seen(&path[..=depth], side) {
            (seen, weight) if keys.iter().any(|(key, _)| seen.get(key).is_some()) => weight,
            _ => 0.0,
        }
    }

    /// What earlier hunks put at the end of a path, and what it costs to contradict that.
    fn seen(&self, path: &[usize], side: usize) -> (&Node, f32) {
        let root = [self.built.old, self.built.new][side];
        path[1..]
            .iter()
            .fold((root, CONTRADICTION), |(node, weight), place| {
                match self.schema.0[*place].step {
                    Step::Key(key) => (node.key(key), weight),
                    Step::Item => (node.items().last().unwrap_or(&ABSENT), ANOTHER_ITEM),
                    Step::Unknown => (&ABSENT, weight),
                }
            })
    }

    /// A document never returns to a key that it has left.
    fn continuity(&self, path: &[usize]) -> f32 {
        let shared = path
            .iter()
            .zip(self.trail)
            .take_while(|(a, b)| a == b)
            .count();
        let bonus = shared as f32 * PER_SHARED_PARENT;
        let Some(turn) = path.get(..=shared).filter(|_| shared > 0) else {
            return bonus;
        };
        let [(old, weight), (new, _)] = [0, 1].map(|side| self.seen(turn, side));
        let step = |path: &[usize]| path.get(shared).map(|place| self.schema.0[*place].step);
        let unsorted = matches!((step(path), step(self.trail)), (Some(Step::Key(now)), Some(Step::Key(then))) if now < then);
        let returns = old.line != 0 && new.line != 0 || self.canonical && unsorted;
        bonus + if returns { weight } else { 0.0 }
    }
}
