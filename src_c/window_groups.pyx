"""Counts the boolean windows that the terms of each group share, in one scan.

Each member of a group has a lane, which holds the end of its term's windows. An interval of new
windows is compared with all lanes of a group at once. A shared window is added under the member
that entered it later, so the count of a pair is the sum of its two directions.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from common cimport allocate_scratch
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.intervals cimport cover_interval
from fastcount._native.window_scanner cimport Occurrence, WindowScanner

import numpy as np

cdef extern from "simd/group_overlaps.h" nogil:
    enum: FC_GROUP_ALIGNMENT

    ctypedef struct fc_group_member:
        int64_t first_count, first_lane
        int32_t lane_count, rank

    ctypedef struct fc_interval:
        int64_t begin, end

    ctypedef struct fc_group_update:
        uint32_t member, interval

    void fc_add_group_overlaps(const fc_group_update* updates, int64_t update_count,
                               const fc_group_member* members, const fc_interval* intervals,
                               int64_t* lanes, int64_t* counts)

cdef enum:
    UPDATE_BATCH = 1024
    UNROLLED_MEMBERS = 8  # written for every interval, whether or not its term has that many


@cython.final
cdef class GroupLayout:
    """The lanes and counts of groups of distinct terms. Group g is a range of `member_terms`.

    `row_starts[m] + j` is the index of the count of member m with the j-th member of its group,
    among `entry_count` counts. Building the layout costs O(terms + members).
    """
    cdef list buffers
    cdef fc_group_member* members  # ordered by term
    cdef int64_t[::1] member_offsets  # by term
    cdef int64_t lane_count
    cdef readonly int64_t entry_count
    cdef readonly object row_starts

    def __init__(self, const int32_t[::1] member_terms, const int64_t[::1] group_offsets,
                 int64_t term_count):
        cdef int64_t member_count = member_terms.shape[0], group, member, term, group_length
        cdef int32_t padded_length
        self.buffers = []
        self.members = <fc_group_member*>allocate_scratch(
            self.buffers, member_count * sizeof(fc_group_member))
        self.row_starts = np.empty(member_count, np.int64)
        cdef int64_t[::1] row_starts = self.row_starts
        # A counting sort: offsets[term + 1] starts as the term's cursor, and ends as its end.
        cdef int64_t[::1] offsets = np.zeros(term_count + 2, np.int64)
        for member in range(member_count):
            offsets[member_terms[member] + 2] += 1
        for term in range(term_count):
            offsets[term + 2] += offsets[term + 1]
        for group in range(group_offsets.shape[0] - 1):
            group_length = group_offsets[group + 1] - group_offsets[group]
            padded_length = <int32_t>(
                (group_length + FC_GROUP_ALIGNMENT - 1) // FC_GROUP_ALIGNMENT * FC_GROUP_ALIGNMENT)
            for member in range(group_offsets[group], group_offsets[group + 1]):
                term, row_starts[member] = member_terms[member], self.entry_count
                self.members[offsets[term + 1]] = fc_group_member(
                    self.entry_count, self.lane_count, padded_length,
                    <int32_t>(member - group_offsets[group]))
                offsets[term + 1] += 1
                self.entry_count += padded_length
            self.lane_count += padded_length
        self.member_offsets = offsets


@cython.final
cdef class WindowGroupCounter(WindowScanner):
    """One thread's counter of the groups of `layout`."""
    cdef GroupLayout layout
    cdef int64_t* lanes
    cdef fc_interval* intervals  # the new windows of the current chunk, merged where they touch
    cdef uint32_t* interval_terms
    cdef int64_t* last_intervals  # by term: the serial number of its last interval
    cdef int64_t first_serial_number  # that of intervals[0]
    cdef int64_t* counts
    cdef int64_t* totals

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t window_size, terms,
                 GroupLayout layout):
        super().__init__(sequence, chunk_tokens, window_size, terms)
        self.layout = layout
        self.lanes = <int64_t*>allocate_scratch(self.buffers, 8 * layout.lane_count)
        self.intervals = <fc_interval*>allocate_scratch(
            self.buffers, self.max_occurrence_count * sizeof(fc_interval))
        self.interval_terms = <uint32_t*>allocate_scratch(
            self.buffers, 4 * self.max_occurrence_count)
        self.last_intervals = <int64_t*>allocate_scratch(self.buffers, 8 * self.term_count)

    def add_counts(self, int64_t start, int64_t stop, int64_t[::1] table):
        """Add the positions from `start` to `stop` to `table`.

        The output `table` has the `entry_count` counts of the layout, and then the totals of
        `WindowTableCounter`. A run of windows costs the total length of its term's groups.
        """
        self.counts, self.totals = &table[0], &table[self.layout.entry_count]
        with nogil:
            self.scan_range(start, stop, 0, 0)

    cdef void reset_state(self) noexcept nogil:
        WindowScanner.reset_state(self)
        memset(self.lanes, 0, 8 * self.layout.lane_count)
        memset(self.last_intervals, 0, 8 * self.term_count)
        self.first_serial_number = 1

    cdef void process_chunk(self) noexcept nogil:
        cdef int64_t interval_count = self.merge_occurrences(self.find_occurrences())
        if self.is_replaying:
            self.update_lanes(interval_count)
        else:
            self.totals[self.term_count] += self.count_later_windows()
            self.count_intervals(interval_count)

    cdef int64_t merge_occurrences(self, int64_t occurrence_count) noexcept nogil:
        """Fill `intervals` with the uncovered windows of the occurrences; return their number."""
        cdef const Occurrence* occurrences = self.occurrences
        cdef fc_interval* intervals = self.intervals
        cdef uint32_t* interval_terms = self.interval_terms
        cdef int64_t* covered_until = self.covered_until
        cdef int64_t* last_intervals = self.last_intervals
        cdef int64_t first_serial_number = self.first_serial_number
        cdef int64_t index, last_index, begin, end, is_new, count = 0
        cdef uint32_t term
        for index in range(occurrence_count):
            term, end = occurrences[index].term, occurrences[index].end
            last_index = last_intervals[term] - first_serial_number
            is_new = (last_index < 0) | (covered_until[term] < occurrences[index].begin)
            begin = cover_interval(covered_until, term, occurrences[index].begin, end)
            # Arithmetic replaces a branch, because `is_new` is unpredictable.
            last_index += (count - last_index) & -is_new
            intervals[count].begin, interval_terms[count] = begin, term
            intervals[last_index].end = end
            last_intervals[term] = first_serial_number + last_index
            count += is_new
        self.first_serial_number += count
        return count

    cdef void update_lanes(self, int64_t interval_count) noexcept nogil:
        cdef const int64_t* offsets = &self.layout.member_offsets[0]
        cdef const fc_group_member* members = self.layout.members
        cdef int64_t index, member, lane
        cdef uint32_t term
        for index in range(interval_count):
            term = self.interval_terms[index]
            for member in range(offsets[term], offsets[term + 1]):
                lane = members[member].first_lane + members[member].rank
                self.lanes[lane] = self.intervals[index].end

    cdef void count_intervals(self, int64_t interval_count) noexcept nogil:
        """List an update for each interval and member of its term, and apply them in batches."""
        cdef fc_group_update updates[UPDATE_BATCH + UNROLLED_MEMBERS]
        cdef const int64_t* offsets = &self.layout.member_offsets[0]
        cdef const fc_group_member* members = self.layout.members
        cdef const fc_interval* intervals = self.intervals
        cdef int64_t* totals = self.totals
        cdef int64_t index, member, last_member, step, count = 0
        cdef uint32_t term
        for index in range(interval_count):
            term = self.interval_terms[index]
            member, last_member = offsets[term], offsets[term + 1]
            totals[term] += intervals[index].end - intervals[index].begin
            while member < last_member:
                for step in range(UNROLLED_MEMBERS):
                    updates[count + step] = fc_group_update(
                        <uint32_t>(member + step), <uint32_t>index)
                count += min(last_member - member, UNROLLED_MEMBERS)
                member += UNROLLED_MEMBERS
                if count >= UPDATE_BATCH:
                    fc_add_group_overlaps(
                        updates, count, members, intervals, self.lanes, self.counts)
                    count = 0
        fc_add_group_overlaps(updates, count, members, intervals, self.lanes, self.counts)
