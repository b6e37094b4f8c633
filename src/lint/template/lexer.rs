//! Splits a template into tokens as StringTemplate 4.3.4 does, its oddities included.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::{Damage, Delimiters, Harm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// `{\n}` and its like.
    Character(char),
    Indent,
    Newline,
    Comment,
    Open,
    Close,
    Name,
    Quoted,
    /// One of `. , : ; ( ) [ ] = ! / @ |`, or a brace of a sub-template.
    Mark(char),
    Ellipsis,
    And,
    Or,
    If,
    ElseIf,
    Else,
    EndIf,
    Super,
    Boolean(bool),
    /// Something that no template can hold: a bad `{\u....}`, or the end of a region.
    Invalid,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

/// The engine reads UTF-16 units, and takes this one for the end of its input.
const END_MARK: char = '\u{ffff}';
/// Past this much damage, more tells the reader nothing.
const MAX_DAMAGE: usize = 1000;

pub struct Lexer<'a> {
    text: &'a str,
    delimiters: Delimiters,
    at: usize,
    in_expression: bool,
    open_subtemplates: usize,
    queued: VecDeque<Token>,
    pub damage: Vec<Damage>,
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

fn is_space(c: char) -> bool {
    is_blank(c) || c == '\n' || c == '\r'
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, at: usize, delimiters: Delimiters) -> Self {
        Self {
            text,
            delimiters,
            at,
            in_expression: false,
            open_subtemplates: 0,
            queued: VecDeque::new(),
            damage: Vec::new(),
        }
    }

    pub fn next_token(&mut self) -> Token {
        if let Some(token) = self.queued.pop_front() {
            return token;
        }
        loop {
            let start = self.at;
            let kind = match self.peek() {
                None => Some(self.end()),
                Some('{') if self.in_expression => return self.subtemplate(),
                Some(c) if self.in_expression => self.in_expression(c),
                Some(c) => self.in_text(c),
            };
            if let Some(kind) = kind {
                return Token {
                    kind,
                    span: start..self.at,
                };
            }
        }
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next().filter(|&c| c != END_MARK)
    }

    fn bump(&mut self) {
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        let rest = self.rest();
        self.at += rest
            .find(|c| c == END_MARK || !wanted(c))
            .unwrap_or(rest.len());
    }

    /// The engine logs a wrong character here, and consumes it all the same.
    fn expect(&mut self, wanted: char) {
        if self.peek() != Some(wanted) {
            self.harm(Harm::SkippedCharacter, self.at);
        }
        self.bump();
    }

    fn harm(&mut self, harm: Harm, at: usize) {
        if self.damage.len() < MAX_DAMAGE {
            self.damage.push(Damage { harm, at });
        }
    }

    fn end(&mut self) -> Kind {
        if !self.rest().is_empty() {
            self.harm(Harm::EndMark, self.at);
            self.at = self.text.len();
        }
        Kind::End
    }

    fn in_text(&mut self, c: char) -> Option<Kind> {
        let start = self.at;
        if is_blank(c) && starts_line(self.text, start) {
            self.skip_while(is_blank);
            return Some(if self.peek().is_some() {
                Kind::Indent
            } else {
                Kind::Text
            });
        }
        if c == self.delimiters.start {
            self.bump();
            if self.eat("!") {
                return Some(self.comment(start));
            }
            if self.eat("\\") {
                return self.escape(start);
            }
            self.in_expression = true;
            return Some(Kind::Open);
        }
        match c {
            '\r' => {
                self.bump();
                if self.peek().is_some_and(|next| next != '\n') {
                    self.harm(Harm::LoneCarriageReturn, start);
                }
                self.bump();
                Some(Kind::Newline)
            }
            '\n' => {
                self.bump();
                Some(Kind::Newline)
            }
            '}' if self.open_subtemplates > 0 => {
                self.bump();
                self.open_subtemplates -= 1;
                self.in_expression = true;
                Some(Kind::Mark('}'))
            }
            _ => Some(self.plain_text()),
        }
    }

    fn plain_text(&mut self) -> Kind {
        let (open, nested) = (self.delimiters.start, self.open_subtemplates > 0);
        loop {
            self.skip_while(|c| {
                !(c == open || matches!(c, '\r' | '\n' | '\\') || nested && c == '}')
            });
            if !self.eat("\\") {
                return Kind::Text;
            }
            if self
                .peek()
                .is_some_and(|c| is_escapable(c, self.delimiters))
            {
                self.bump();
            }
        }
    }

    fn comment(&mut self, start: usize) -> Kind {
        loop {
            self.skip_while(|c| c != '!');
            if !self.eat("!") {
                self.harm(Harm::UnclosedComment, start);
                self.bump();
                self.bump();
                return Kind::Comment;
            }
            if self.peek() == Some(self.delimiters.end) {
                self.bump();
                return Kind::Comment;
            }
        }
    }

    fn escape(&mut self, start: usize) -> Option<Kind> {
        let letter = self.peek();
        self.bump();
        let kind = match letter {
            Some('n') => Some(Kind::Character('\n')),
            Some('t') => Some(Kind::Character('\t')),
            Some(' ') => Some(Kind::Character(' ')),
            Some('u') => Some(self.code_point()),
            Some('\\') => None,
            _ => {
                self.harm(Harm::UnknownEscape, start);
                None
            }
        };
        self.expect(self.delimiters.end);
        if letter == Some('\\') {
            self.join_lines();
        }
        kind
    }

    fn code_point(&mut self) -> Kind {
        let digits = self.rest().get(..4);
        let Some(code) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
            return Kind::Invalid;
        };
        self.at += 4;
        Kind::Character(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn join_lines(&mut self) {
        self.skip_while(is_blank);
        self.eat("\r");
        self.expect('\n');
        self.skip_while(is_blank);
    }

    fn in_expression(&mut self, c: char) -> Option<Kind> {
        let start = self.at;
        self.bump();
        Some(match c {
            _ if is_space(c) => return None,
            '.' if self.eat("..") => Kind::Ellipsis,
            '@' if self.eat("end") => Kind::Invalid,
            '.' | ',' | ':' | ';' | '(' | ')' | '[' | ']' | '=' | '!' | '/' | '@' => Kind::Mark(c),
            '"' => self.quoted(),
            '&' | '|' => {
                self.expect(c);
                if c == '&' { Kind::And } else { Kind::Or }
            }
            _ if c == self.delimiters.end => {
                self.in_expression = false;
                Kind::Close
            }
            _ if is_name_char(c) => {
                self.skip_while(is_name_char);
                keyword(self.text.get(start..self.at).unwrap_or_default())
            }
            _ => {
                self.harm(Harm::SkippedCharacter, start);
                return None;
            }
        })
    }

    fn quoted(&mut self) -> Kind {
        loop {
            self.skip_while(|c| c != '"' && c != '\\');
            if self.eat("\"") {
                return Kind::Quoted;
            }
            if !self.eat("\\") {
                return Kind::Invalid;
            }
            self.bump();
        }
    }

    fn subtemplate(&mut self) -> Token {
        let start = self.at;
        self.bump();
        self.open_subtemplates += 1;
        self.in_expression = false;
        match self.parameters() {
            Some(tokens) => self.queued = tokens,
            None => self.at = start + 1,
        }
        Token {
            kind: Kind::Mark('{'),
            span: start..start + 1,
        }
    }

    /// `a, b |` at the start of a sub-template. A parameter's first character may be anything.
    fn parameters(&mut self) -> Option<VecDeque<Token>> {
        let mut tokens = VecDeque::new();
        loop {
            self.skip_while(is_space);
            let start = self.at;
            self.bump();
            self.skip_while(is_name_char);
            tokens.push_back(Token {
                kind: Kind::Name,
                span: start..self.at,
            });
            self.skip_while(is_space);
            let mark = self.peek().filter(|&c| c == ',' || c == '|')?;
            tokens.push_back(Token {
                kind: Kind::Mark(mark),
                span: self.at..self.at + 1,
            });
            self.bump();
            if mark == '|' {
                if self.peek().is_some_and(is_space) {
                    self.bump();
                }
                return Some(tokens);
            }
        }
    }
}

fn keyword(word: &str) -> Kind {
    match word {
        "if" => Kind::If,
        "elseif" => Kind::ElseIf,
        "else" => Kind::Else,
        "endif" => Kind::EndIf,
        "super" => Kind::Super,
        "true" => Kind::Boolean(true),
        "false" => Kind::Boolean(false),
        _ => Kind::Name,
    }
}

pub fn starts_line(text: &str, at: usize) -> bool {
    at == 0 || text.as_bytes().get(at - 1) == Some(&b'\n')
}

pub fn is_escapable(c: char, delimiters: Delimiters) -> bool {
    c == '\\' || c == '}' || c == delimiters.start
}

/// What a run of text prints as.
pub fn unescape_text(written: &str, delimiters: Delimiters) -> Cow<'_, str> {
    if !written.contains('\\') {
        return Cow::Borrowed(written);
    }
    let mut chars = written.chars().peekable();
    let mut text = String::with_capacity(written.len());
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|&next| c == '\\' && is_escapable(next, delimiters));
        text.push(escaped.unwrap_or(c));
    }
    Cow::Owned(text)
}

/// The value of a double-quoted string.
pub fn unquote(written: &str) -> String {
    let mut chars = written.chars();
    chars.next();
    chars.next_back();
    let mut text = String::new();
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' => match chars.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                other => other.unwrap_or(c),
            },
            _ => c,
        });
    }
    text
}
