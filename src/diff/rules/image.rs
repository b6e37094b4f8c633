//! The parts of an image reference.

use super::series::Series;

#[derive(Debug, Clone, Copy)]
pub struct Image<'a> {
    /// With the registry, as written.
    pub repository: &'a str,
    pub tag: &'a str,
    pub digest: &'a str,
}

impl<'a> Image<'a> {
    pub fn parse(reference: &'a str) -> Self {
        let (named, digest) = reference.split_once('@').unwrap_or((reference, ""));
        let (repository, tag) = named
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((named, ""));
        Self {
            repository,
            tag,
            digest,
        }
    }

    /// The repository, without the parts that Docker Hub implies.
    pub fn origin(self) -> &'a str {
        let short = self
            .repository
            .trim_start_matches("index.")
            .trim_start_matches("docker.io/");
        short.trim_start_matches("library/")
    }

    pub fn program(self) -> &'a str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    pub fn has_registry(self) -> bool {
        self.repository
            .split_once('/')
            .is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost")
    }

    pub fn floats(self) -> bool {
        self.digest.is_empty() && matches!(self.tag, "" | "latest")
    }

    /// How its releases fall into series, if it is a database.
    pub fn series(self) -> Option<Series> {
        Series::of(self.program())
    }

    /// The numbers of a release's tag. A commit, a date or a build counter has none.
    pub fn version(self) -> Option<Vec<u32>> {
        // An extension's tag names the server after its own version: `2.14.2-pg16`.
        let server = self
            .tag
            .rsplit_once("pg")
            .filter(|_| self.series().is_some());
        let bare = server
            .map_or(self.tag, |(_, version)| version)
            .trim_start_matches('v');
        let numbers = bare
            .split(['-', '_', '+'])
            .next()?
            .split('.')
            .map(|part| part.parse().ok());
        let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
        let is_release = numbers.len() > 1
            || numbers[0] < 100 && (self.series().is_some() || bare.contains('-'));
        is_release.then_some(numbers)
    }

    /// Both major versions, if `next` is the same program at another one.
    pub fn major_step(self, next: Self) -> Option<(u32, u32)> {
        const FIRST_YEAR: u32 = 1000;
        let (old, new) = (self.version()?[0], next.version()?[0]);
        (self.program() == next.program() && old != new && old < FIRST_YEAR).then_some((old, new))
    }
}
