#include "policies/staged/pass/candidate_search.h"

struct CandidateSearch {
    const StagedClock *clock;
    const PendingQueue *pending_queue;
    const TeamTable *team_table;
    JobScorer *scorer;
    RankIndex *rank_index;
    const StagedBackfill *backfill;
    CandidateFilter *filter;
};

/* The best candidate so far. Only a job that precedes `rank` can replace it. */
typedef struct {
    StagedCandidate candidate;
    JobRank rank;
} RankedCandidate;

CandidateSearch *candidate_search_new(const StagedClock *clock, const PendingQueue *pending_queue,
                                      const TeamTable *team_table, JobScorer *scorer,
                                      RankIndex *rank_index, const StagedBackfill *backfill,
                                      CandidateFilter *filter)
{
    CandidateSearch *self = g_new(CandidateSearch, 1);
    *self = (CandidateSearch){.clock = clock,
                              .pending_queue = pending_queue,
                              .team_table = team_table,
                              .scorer = scorer,
                              .rank_index = rank_index,
                              .backfill = backfill,
                              .filter = filter};
    return self;
}

void candidate_search_free(CandidateSearch *self)
{
    g_free(self);
}

static void search_class(CandidateSearch *self, StagedClass *pending_class,
                         RankedCandidate *best_candidate)
{
    const ScoreBounds *bounds = &pending_class->bounds;
    double team_score = job_scorer_get_team_score(self->scorer, pending_class->signature.team);
    if (bounds->valid_until < self->clock->now)
        job_scorer_compute_bounds(self->scorer, pending_class);
    if (!job_rank_precedes(staged_class_get_best_rank(pending_class, team_score),
                           best_candidate->rank))
        return;
    PendingJob pending_job = candidate_filter_find_first_job(self->filter, pending_class);
    if (pending_job.job == NONE)
        return;
    /* A bound that never expires is the exact score of the class's first job. */
    bool is_exact =
        bounds->valid_until == NEVER && pending_job.job == pending_class->base.jobs.head.job;
    double job_score = is_exact
                           ? bounds->max_job_score
                           : job_scorer_get_job_score(self->scorer, pending_class, pending_job.key);
    JobRank rank = {pending_class->admission.precedence, pending_job.job, team_score + job_score};
    if (job_rank_precedes(rank, best_candidate->rank))
        *best_candidate = (RankedCandidate){{pending_class, pending_job}, rank};
}

/* The search by request */

/* Whether the subtree of `node` might have a candidate that precedes `rank`. */
static inline bool might_improve_rank(const StagedRequest *request, const TournamentTreeNode *node,
                                      JobRank rank)
{
    return (node->min_duration <= request->max_duration || node->flags ||
            node->best_rank.precedence < request->min_limited_precedence) &&
           job_rank_precedes(node->best_rank, rank);
}

static void search_request(CandidateSearch *self, const StagedRequest *request,
                           RankedCandidate *best_candidate)
{
    const TournamentTreeNode *nodes = request->class_tree.nodes.data;
    int32_t stack[32]; /* at most one entry for each level of the tree */
    stack[0] = TOURNAMENT_ROOT;
    for (int32_t stack_size = 1; stack_size > 0;) {
        int32_t index = stack[--stack_size];
        if (!might_improve_rank(request, &nodes[index], best_candidate->rank))
            continue;
        if (!tournament_tree_is_leaf(&request->class_tree, index)) {
            int32_t left_index = 2 * index;
            int32_t winner_index =
                left_index + (nodes[left_index].best_rank.job != nodes[index].best_rank.job);
            stack[stack_size++] = winner_index ^ 1; /* the sibling */
            stack[stack_size++] = winner_index;
            continue;
        }
        StagedClass *pending_class =
            get_staged_class(request->base.classes.data[nodes[index].leaf_id]);
        rank_index_visit_class(self->rank_index, pending_class);
        search_class(self, pending_class, best_candidate);
    }
}

/* Searches the request with the best bound first, because its result usually prunes the rest. */
static void search_by_request(CandidateSearch *self, RankedCandidate *best_candidate)
{
    const StagedRequest *first_request = nullptr;
    JobRank first_rank = LAST_RANK, second_rank = LAST_RANK;
    FOR_EACH (request_entry, self->pending_queue->requests) {
        const StagedRequest *request = get_staged_request(*request_entry);
        if (!request->may_have_candidate)
            continue;
        const TournamentTreeNode *summary = staged_request_get_summary(request);
        if (summary->valid_until < self->clock->now)
            rank_index_renew_expired_bounds(self->rank_index, request);
        if (!might_improve_rank(request, summary, second_rank))
            continue;
        second_rank = summary->best_rank;
        if (job_rank_precedes(second_rank, first_rank)) {
            second_rank = first_rank;
            first_rank = summary->best_rank;
            first_request = request;
        }
    }
    if (!first_request)
        return;
    search_request(self, first_request, best_candidate);
    if (!job_rank_precedes(second_rank, best_candidate->rank))
        return;
    FOR_EACH (request_entry, self->pending_queue->requests) {
        const StagedRequest *request = get_staged_request(*request_entry);
        if (request->may_have_candidate && request != first_request &&
            might_improve_rank(request, staged_request_get_summary(request), best_candidate->rank))
            search_request(self, request, best_candidate);
    }
}

/* The search by team. It scores every team, and uses bounds only within each team. */

/* Returns `rank`, which excludes the score of `team`, with that score added. */
static JobRank add_team_score(CandidateSearch *self, JobRank rank, const StagedTeam *team)
{
    rank.score += job_scorer_get_team_score(self->scorer, team->index);
    return rank;
}

/* Returns LAST_RANK if every class of `team` is deferred. */
static inline JobRank get_team_best_rank(CandidateSearch *self, const StagedTeam *team)
{
    const TeamRankBounds *bounds = rank_index_get_team_bounds(self->rank_index, team);
    return bounds->best_class ? add_team_score(self, bounds->best_rank, team) : LAST_RANK;
}

static void search_team(CandidateSearch *self, const StagedTeam *team,
                        RankedCandidate *best_candidate)
{
    const TeamRankBounds *bounds = rank_index_get_team_bounds(self->rank_index, team);
    search_class(self, bounds->best_class, best_candidate);
    if (!job_rank_precedes(add_team_score(self, bounds->second_rank, team), best_candidate->rank))
        return;
    FOR_EACH (class_entry, *team->classes) {
        StagedClass *pending_class = get_staged_class(*class_entry);
        if (pending_class != bounds->best_class && !pending_class->admission.is_deferred)
            search_class(self, pending_class, best_candidate);
    }
}

static void search_by_team(CandidateSearch *self, RankedCandidate *best_candidate)
{
    const StagedTeam *first_team = nullptr;
    JobRank first_rank = LAST_RANK;
    FOR_EACH (team, self->team_table->active_teams) {
        JobRank rank = get_team_best_rank(self, *team);
        if (job_rank_precedes(rank, first_rank)) {
            first_rank = rank;
            first_team = *team;
        }
    }
    if (!first_team)
        return;
    search_team(self, first_team, best_candidate);
    FOR_EACH (team, self->team_table->active_teams)
        if (*team != first_team &&
            job_rank_precedes(get_team_best_rank(self, *team), best_candidate->rank))
            search_team(self, *team, best_candidate);
}

/* A deferred class affects only its own team, so it is blocked only when a later job of that team
 * is about to be processed. Returns whether `next_candidate` is still a candidate after that. */
static bool block_deferred_classes(CandidateSearch *self, const RankedCandidate *next_candidate)
{
    StagedClass *next_class = next_candidate->candidate.pending_class;
    bool has_blocked_class = false;
    for (;;) {
        RankedCandidate best_candidate = {.rank = next_candidate->rank};
        FOR_EACH (class_entry, *next_class->team->classes) {
            StagedClass *pending_class = get_staged_class(*class_entry);
            if (pending_class->admission.is_deferred && !pending_class->admission.is_inadmissible)
                search_class(self, pending_class, &best_candidate);
        }
        const StagedClass *deferred_class = best_candidate.candidate.pending_class;
        if (!deferred_class)
            break;
        staged_backfill_block_on_limit(self->backfill, deferred_class,
                                       deferred_class->admission.rejecting_counter);
        has_blocked_class = true;
    }
    return !has_blocked_class || candidate_filter_find_first_job(self->filter, next_class).job ==
                                     next_candidate->candidate.pending_job.job;
}

StagedCandidate candidate_search_find_next_candidate(CandidateSearch *self)
{
    for (;;) {
        RankedCandidate best_candidate = {.rank = LAST_RANK};
        /* Without bounds on team scores, the trees of the requests can exclude classes only by
         * duration and precedence. That is faster once some requests have no candidates. */
        if (!job_scorer_has_team_bounds(self->scorer) &&
            candidate_filter_accepts_all_requests(self->filter))
            search_by_team(self, &best_candidate);
        else
            search_by_request(self, &best_candidate);
        const StagedClass *pending_class = best_candidate.candidate.pending_class;
        if (!pending_class || !pending_class->team->deferred_class_count ||
            block_deferred_classes(self, &best_candidate))
            return best_candidate.candidate;
    }
}
