/* directory.h: the directories that show a group, and the symlinks between them. */
#pragma once

#include "tree/node.h"

int directory_list(struct node *directory, struct listing *out);

/* 1 if a view directory lists `member`, which has this file name, with its suffix; 0 if bare. */
int directory_adds_suffix(struct node *directory, struct span name, struct object *member);

/* Shows a link as a symlink where that can lead to the right place. Else returns 1, and in
 * `*followed` what to show in its stead. */
int link_open(struct node *directory, struct span name, struct object *link,
              struct object **followed, struct node **out);

/* Shows a group that `directory` lies in as a symlink to there. Else NODE_ABSENT. */
int link_open_ancestor(struct node *directory, struct span name, struct object *group,
                       struct node **out);
