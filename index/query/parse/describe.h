/* Writes a tree back as a query: folded, with every operator and bracket spelled out. */
#pragma once

#include "index/query/parse/tree.h"

void describe_node(const QueryNode *node, GString *out);
void describe_atom(const Atom *atom, GString *out);
