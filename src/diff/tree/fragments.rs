//! Rebuilds both sides of an entry: by parsing where all of it is shown, hunk by hunk where not.

use super::{
    HIDDEN, Node, Pair, Value,
    outline::{Orphans, outline},
    placement::{Placement, Placer},
    schema::{Schema, Shape, Step},
    yaml,
};
use crate::diff::{
    Error,
    format::{Detail, Entry, Line, Sign, Tool, Verb},
};

#[derive(Debug, Default)]
pub struct Rebuilt {
    pub old: Node,
    pub new: Node,
    /// The keys that lead to the last line, where that had to be inferred.
    pub ending: Vec<&'static str>,
    /// It has no gap, and still is not YAML.
    pub malformed: bool,
}

impl Rebuilt {
    pub fn pair(&self) -> Pair<'_> {
        Pair::new(&self.old, &self.new)
    }
}

pub fn rebuild(entry: &Entry<'_>) -> Result<Rebuilt, Error> {
    if entry.has_gaps() || !entry.starts_at_the_top() {
        return from_hunks(entry, false);
    }
    let mut rebuilt = match (whole(entry, Sign::Old), whole(entry, Sign::New)) {
        (Ok(old), Ok(new)) => Rebuilt {
            old,
            new,
            ..Rebuilt::default()
        },
        (Err(Error::Yaml(_)), _) | (_, Err(Error::Yaml(_))) => Rebuilt {
            malformed: true,
            ..from_hunks(entry, false)?
        },
        (Err(limit), _) | (_, Err(limit)) => return Err(limit),
    };
    if entry.detail == Detail::Fields {
        let open_parents =
            |node: &mut Node| node.open = node.text().is_empty() && !entry.is_edited(node.line);
        rebuilt.old.each_mut(&open_parents);
        rebuilt.new.each_mut(&open_parents);
    }
    Ok(rebuilt)
}

/// With each hunk in the place that fits it as well as the chosen one, where there is such a place.
pub fn rebuild_otherwise(entry: &Entry<'_>) -> Option<Rebuilt> {
    let is_inferred =
        entry.detail == Detail::Lines && (entry.has_gaps() || !entry.starts_at_the_top());
    is_inferred.then(|| from_hunks(entry, true).ok())?
}

fn whole(entry: &Entry<'_>, side: Sign) -> Result<Node, Error> {
    let lines: Vec<&Line> = entry.side(side).collect();
    let mut content = lines.iter().filter(|line| line.is_content());
    if let (Some(only), None) = (content.next(), content.next())
        && let Ok(mut node) = serde_json::from_str::<Node>(only.text)
    {
        node.each_mut(&|node| node.line = only.number);
        return Ok(node);
    }
    let text: String = lines.iter().flat_map(|line| [line.text, "\n"]).collect();
    let line_of = |line: usize| {
        lines
            .get(line.saturating_sub(1))
            .map_or(entry.header, |line| line.number)
    };
    let mut documents = yaml::documents(&text, line_of)?
        .into_iter()
        .filter(Node::is_set);
    match (documents.next(), documents.next()) {
        (None, _) => Ok(Node::default()),
        (Some(only), None) if !only.fields().is_empty() => Ok(only),
        _ => Err(Error::Yaml("it is not one object".into())),
    }
}

fn from_hunks(entry: &Entry<'_>, takes_rivals: bool) -> Result<Rebuilt, Error> {
    let schema = Schema::of(&entry.kind, &entry.group);
    let canonical = entry.tool != Tool::Helm;
    let wide = !canonical && indents_by_four(&entry.lines);
    let mut trees = [Node::default(), Node::default()];
    let mut trail = Vec::new();
    let mut hunks = entry.lines.split(|line| line.sign == Sign::Gap).peekable();
    while let Some(hunk) = hunks.next() {
        let Some(first) = hunk.first() else { continue };
        let cut = hunks.peek().is_some();
        let side = |side| outline(hunk.iter().filter(|line| line.is_on(side)), cut);
        let sides = [side(Sign::Old)?, side(Sign::New)?];
        if sides.iter().all(Vec::is_empty) {
            continue;
        }
        let built = Pair::new(&trees[0], &trees[1]);
        let (likeliest, rival) = Placer {
            schema,
            canonical,
            identity: [&entry.name, &entry.namespace],
            wide,
            built,
            trail: &trail,
        }
        .place(&sides);
        let placement = rival.filter(|_| takes_rivals).unwrap_or(likeliest);
        let graft = Graft {
            schema,
            path: &schema.0[placement.place].path,
            hunk: first.number,
            same_container: false,
        };
        let graft = Graft {
            same_container: graft.continues_container(&trail, built.new, &sides, &placement),
            ..graft
        };
        trail = graft.ending(&sides, &placement);
        for ((tree, groups), depths) in trees.iter_mut().zip(sides).zip(placement.depths) {
            graft.attach(tree, 0, &mut depths.into_iter().zip(groups).collect());
        }
    }
    let [mut old, mut new] = trees;
    match entry.verb {
        Verb::Added => old = Node::default(),
        Verb::Removed => new = Node::default(),
        Verb::Changed | Verb::Adopted => {}
    }
    let key = |place: &usize| {
        if let Step::Key(key) = schema.0[*place].step {
            Some(key)
        } else {
            None
        }
    };
    Ok(Rebuilt {
        old,
        new,
        ending: trail.iter().filter_map(key).collect(),
        malformed: false,
    })
}

fn indents_by_four(lines: &[Line<'_>]) -> bool {
    let nests = |pair: &&[Line]| {
        pair[0].text.ends_with(':')
            && !pair
                .iter()
                .any(|line| line.text.trim_start().starts_with('-'))
    };
    let steps = lines
        .windows(2)
        .filter(nests)
        .map(|pair| pair[1].column().saturating_sub(pair[0].column()));
    steps
        .filter(|step| *step > 0)
        .min()
        .is_some_and(|least| least >= 4)
}

/// Joins one hunk to a tree. Both sides get the hidden parents, since both have them.
struct Graft<'a> {
    schema: &'a Schema,
    path: &'a [usize],
    hunk: u32,
    /// The hunk goes on in the container where the last one stopped.
    same_container: bool,
}

impl Graft<'_> {
    fn container_depth(&self) -> Option<usize> {
        let is_list = |place: &usize| {
            matches!(
                self.schema.0[*place].step,
                Step::Key("containers" | "initContainers")
            )
        };
        self.path
            .iter()
            .position(is_list)
            .map(|list| list + 1)
            .filter(|item| *item < self.path.len())
    }

    /// Assumed unless a key repeats, so that a block which moves within a container cancels out.
    fn continues_container(
        &self,
        trail: &[usize],
        built: &Node,
        sides: &[Vec<Orphans>; 2],
        placement: &Placement,
    ) -> bool {
        let Some(depth) = self
            .container_depth()
            .filter(|depth| trail.get(*depth) == self.path.get(*depth))
        else {
            return false;
        };
        let key = |place: &usize| self.schema.0[*place].step.key(self.hunk);
        let list = self.path[1..depth]
            .iter()
            .filter_map(key)
            .fold(built, |node, key| node.key(&key));
        let Some(last) = list.items().last() else {
            return false;
        };
        let mut within = sides[1]
            .iter()
            .zip(&placement.depths[1])
            .filter(|(_, at)| **at >= depth);
        let repeats = within.any(|(group, at)| {
            let seen = self.path[depth + 1..=*at]
                .iter()
                .try_fold(last, |node, place| node.get(&key(place)?));
            seen.is_some_and(|seen| {
                group
                    .node
                    .fields()
                    .iter()
                    .any(|(key, _)| seen.get(key).is_some())
            })
        });
        let inner = self.path.get(depth + 1);
        let returns = inner != trail.get(depth + 1)
            && inner
                .and_then(key)
                .is_some_and(|key| last.get(&key).is_some());
        !repeats && !returns
    }

    /// `groups` come deepest first, and are taken from the end on the way down.
    fn attach(&self, node: &mut Node, depth: usize, groups: &mut Vec<(usize, Orphans)>) {
        node.open = true;
        if node.line == 0 {
            node.line = self.hunk;
        }
        let own = groups.split_off(groups.partition_point(|(at, _)| *at > depth));
        if let Some(next) = self.path.get(depth + 1) {
            if let Some(key) = self.schema.0[*next].step.key(self.hunk) {
                self.attach(node.entry(&key), depth + 1, groups);
            } else {
                let items = node.list();
                let goes_on = self.same_container && self.container_depth() == Some(depth + 1);
                let mut item = items
                    .pop_if(|last| goes_on && last.open)
                    .unwrap_or_default();
                self.attach(&mut item, depth + 1, groups);
                items.push(item);
            }
        }
        let shape = self.schema.0[self.path[depth]].shape;
        for (_, group) in own {
            match (shape, group.node.value) {
                (Shape::List, Value::List(items)) => node.list().extend(items),
                (Shape::Record | Shape::Free(_), Value::Map(fields)) => {
                    fields
                        .into_iter()
                        .for_each(|(key, child)| *node.entry(&key) = child);
                }
                (_, value) => {
                    let slot = node.entry(&format!("{HIDDEN}{}:{}", self.hunk, group.column));
                    slot.list().push(Node {
                        value,
                        ..group.node
                    });
                }
            }
        }
    }

    /// The path of the hunk's last line.
    fn ending(&self, sides: &[Vec<Orphans>; 2], placement: &Placement) -> Vec<usize> {
        let mut lasts = sides
            .iter()
            .zip(&placement.depths)
            .filter_map(|(groups, depths)| groups.last().zip(depths.last()));
        let Some((group, depth)) = lasts.next_back() else {
            return self.path.to_vec();
        };
        let (mut place, mut node) = (self.path[*depth], &group.node);
        loop {
            let last_field = node.fields().iter().max_by_key(|(_, child)| child.line);
            let by_key =
                last_field.and_then(|(key, child)| Some((self.schema.child(place, key)?, child)));
            let own = &self.schema.0[place];
            let by_item = node
                .items()
                .last()
                .filter(|_| own.shape == Shape::List)
                .map(|item| (own.children[0], item));
            match by_key.or(by_item) {
                Some(next) => (place, node) = next,
                None => return own.path.clone(),
            }
        }
    }
}
