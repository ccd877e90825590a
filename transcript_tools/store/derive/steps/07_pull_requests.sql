-- Lists the pull requests, and gives each the turns that went into it.

INSERT INTO pull_requests BY NAME
SELECT session_id, repository, number, min(ts) AS ts FROM notes WHERE kind = 'pull-request' AND number IS NOT NULL GROUP BY ALL;

CREATE TEMP TABLE shipped AS
WITH
-- No record names a pull request's branch. It is taken to be the one that the main thread was on when it was first linked.
-- A detached HEAD counts as the branch before it.
on_branches AS (
    SELECT
        session_id, ts, coalesce(last(nullif(branch, 'HEAD') IGNORE NULLS) OVER (PARTITION BY session_id ORDER BY ts, seq), '') AS name,
        name IN ('main', 'master', 'develop', 'trunk') AS on_trunk
    FROM new_turns WHERE agent_id = 'main' AND ts IS NOT NULL AND session_id IN (SELECT session_id FROM pull_requests)
    QUALIFY row_number() OVER (PARTITION BY session_id, ts ORDER BY seq DESC) = 1
),
linked AS (
    SELECT pull_requests.*, name, on_trunk
    FROM pull_requests ASOF JOIN on_branches ON on_branches.session_id = pull_requests.session_id AND pull_requests.ts >= on_branches.ts
),
-- Work on the trunk goes along into a new branch that is cut from it.
carried AS (
    SELECT session_id, ts, if(coalesce(on_trunk AND next.is_new AND next.is_linked, false), next.name, name) AS name
    FROM (
        SELECT
            *, lead(if(name <> earlier, {name: name, is_new: is_new, is_linked: is_linked}, NULL) IGNORE NULLS) OVER (PARTITION BY session_id ORDER BY ts) AS next
        FROM (
            SELECT
                *, lag(name) OVER (PARTITION BY session_id ORDER BY ts) AS earlier, ts = min(ts) OVER (PARTITION BY session_id, name) AS is_new,
                (session_id, name) IN (SELECT (session_id, name) FROM linked) AS is_linked
            FROM on_branches
        )
    )
)
-- A pull request has its branch's turns since the one before it. The last also has those after it, unless the branch
-- is the trunk, where other work goes on.
SELECT turn_id, concat(repository, '#', number) AS pull_request
FROM (SELECT turn_id, session_id, ts FROM new_turns) AS t
ASOF JOIN carried ON carried.session_id = t.session_id AND t.ts >= carried.ts
JOIN linked ON linked.session_id = t.session_id AND linked.name = carried.name AND (t.ts <= linked.ts OR NOT on_trunk)
QUALIFY row_number() OVER (PARTITION BY turn_id ORDER BY t.ts > linked.ts, abs(epoch(linked.ts) - epoch(t.ts)), repository, number) = 1;
