/* Chooses the stories that explain an alert. */
#pragma once

#include "index/segment/story.h"
#include "window/alert/sources.h"

/* Sets the alert's sources, and its stories from the storyline that has the most hits of `cause`.
 * It reads no story from after the end of the cause. */
bool evidence_gather(const AlertSubject *subject, Cause cause, Alert *alert, GError **error);

/* Counts the hits of `cause` that have the title of another. */
bool evidence_count_copies(const AlertSubject *subject, Cause cause, int64_t *copies,
                           GError **error);

/* Fills in `story` with new strings, also if it fails with ERROR_DAMAGED. */
bool evidence_read_story(StoryReader *reader, const Segment *segment, uint32_t number,
                         AlertStory *story, GError **error);

/* Returns a hash that copies of a title share, whatever their case, accents and punctuation; or 0
 * if the title has no letter or digit. */
uint64_t evidence_title_key(const char *title);
