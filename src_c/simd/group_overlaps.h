/* Adds the overlap of an interval of windows with every member of a group. */
#pragma once
#include "dispatch.h"

#define FC_GROUP_ALIGNMENT 4 /* a group's lanes are padded to a multiple of this */

/* A term in one group. Each member of a group has a lane: the end of the windows that it covers. */
typedef struct {
    int64_t first_count; /* index of the member's row of counts, one for each lane */
    int64_t first_lane;
    int32_t lane_count;
    int32_t rank; /* the member's own lane within the group */
} fc_group_member;

typedef struct {
    int64_t begin, end;
} fc_interval;

typedef struct {
    uint32_t member, interval;
} fc_group_update;

#define FC_TEMPLATE "group_overlaps_template.h"
#include "instantiate.h"

/* For each update in order: adds to the member's counts the part of the interval before each lane
 * of its group, and then sets its own lane to the end of the interval. O(lanes) an update. */
static inline void fc_add_group_overlaps(const fc_group_update *updates, int64_t update_count,
                                         const fc_group_member *members,
                                         const fc_interval *intervals, int64_t *lanes,
                                         int64_t *counts) {
    FC_DISPATCH(add_group_overlaps, updates, update_count, members, intervals, lanes, counts);
}
