-- The delegation trees, depth first, the latest session first. Sessions that delegated nothing are left
-- out unless one is asked for, and Claude Code's own requests are no delegations.
WITH
    delegations AS (
        FROM selected_agents WHERE kind <> 'internal'
        QUALIFY bool_or(delegated) OVER (PARTITION BY session_id) OR selection().session IS NOT NULL
            OR coalesce(selection().sessions, selection().agent_type) IS NOT NULL
    )
SELECT
    session_id, title, chain AS path, agent_id, parent_agent_id, depth, kind, agent_type, description,
    main_model AS model, outcome, background, runs, has_transcript, link_method, turn_count AS turns,
    call_count AS tool_calls, error_count AS errors, started_at, ended_at, elapsed_ms AS duration_ms,
    round(own_cost_usd, 8) AS cost_usd, round(subtree_cost_usd, 8) AS subtree_cost_usd,
    unpriced_turns, unfinalised_turns, unmeasured::INTEGER AS unmeasured_agents, reported_calls, reported_context_tokens, failure,
    subtree_is_lower_bound
FROM delegations
ORDER BY max(last_active(started_at, ended_at)) OVER (PARTITION BY session_id) DESC, session_id, tree_order
