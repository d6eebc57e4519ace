/* The implementation of group_overlaps.h, included once for each instruction set. */

/* The compiler turns this loop into one vector operation. */
FC_PRIMITIVE void FC(add_lane_overlaps)(const int64_t *__restrict lanes, fc_interval interval,
                                        int64_t *__restrict counts) {
    for (int i = 0; i < FC_GROUP_ALIGNMENT; i++) {
        int64_t end = lanes[i] < interval.end ? lanes[i] : interval.end;
        int64_t overlap = end - interval.begin;
        counts[i] += overlap > 0 ? overlap : 0;
    }
}

FC_KERNEL void FC(add_group_overlaps)(const fc_group_update *updates, int64_t update_count,
                                      const fc_group_member *members, const fc_interval *intervals,
                                      int64_t *lanes, int64_t *counts) {
    for (int64_t i = 0; i < update_count; i++) {
        fc_group_member member = members[updates[i].member];
        fc_interval interval = intervals[updates[i].interval];
        int64_t *group_lanes = lanes + member.first_lane, *row = counts + member.first_count;
        for (int64_t lane = 0; lane < member.lane_count; lane += FC_GROUP_ALIGNMENT)
            FC(add_lane_overlaps)(group_lanes + lane, interval, row + lane);
        group_lanes[member.rank] = interval.end;
    }
}
