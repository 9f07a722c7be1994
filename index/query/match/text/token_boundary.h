/* Checks what an atom requires of the text on either side of its token: a symbol, as in $CAT or
 * AT&T; the presence or absence of a gap; or the edge of a word, in a script without spaces. */
#pragma once

#include "index/query/match/matcher.h"

/* `token` lies in `field`, the title or body of the matcher's open story. This need only be called
 * for an atom with has_boundary_rules. */
bool token_boundaries_match(Matcher *matcher, const Atom *atom, Span field, Span token);
