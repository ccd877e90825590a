-- The pull requests of the selected sessions, in order of time.
SELECT ts, concat(repository, '#', number) AS pr, session_id
FROM pull_requests SEMI JOIN selected_sessions USING (session_id)
ORDER BY ts, pr
