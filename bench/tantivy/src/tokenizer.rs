//! Lower-cased runs of letters and digits, and each ideograph alone, in one pass.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// A value starts this far after the last, which keeps a phrase within the title or the body.
const FIELD_GAP: usize = 8;

#[derive(Clone, Default)]
pub struct Words(Token);

pub struct WordStream<'a> {
    rest: std::str::Chars<'a>,
    token: &'a mut Token,
}

fn is_ideograph(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.0.reset();
        self.0.position_length = FIELD_GAP;
        WordStream { rest: text.chars(), token: &mut self.0 }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        self.token.position = self.token.position.wrapping_add(1);
        let word = &mut self.token.text;
        word.clear();
        loop {
            let before = self.rest.clone();
            match self.rest.next() {
                None => return !word.is_empty(),
                Some(next) if next.is_ascii_alphanumeric() => word.push(next.to_ascii_lowercase()),
                Some(next) if is_ideograph(next) => {
                    if word.is_empty() {
                        word.push(next);
                    } else {
                        self.rest = before;
                    }
                    return true;
                }
                Some(next) if next.is_alphanumeric() => word.extend(next.to_lowercase()),
                Some(_) if word.is_empty() => {}
                Some(_) => return true,
            }
        }
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
