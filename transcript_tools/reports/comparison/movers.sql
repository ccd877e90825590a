-- The cost in two periods that meet at $cut, the largest change first. What did not occur in a period cost nothing in
-- it, and a cost that is unknown ranks as none. Each side is divided by $before_scale or $after_scale, which are its days if
-- the history covers only a part of the period before.
WITH
    sums AS (
        SELECT
            {by}, ts >= $cut AS is_after, sum(cost_usd) AS cost_usd,
            count_unpriced(turn_id, cost_usd) + count_unfinalised(turn_id, usage_final) + count(*) FILTER (unmeasured) > 0 AS lacks
        FROM _derived.selected_usage GROUP BY ALL
    ),
    sides AS (
        SELECT
            {keys},
            if(bool_and(is_after), 0, sum(cost_usd) FILTER (NOT is_after)) / nullif($before_scale, 0) AS earlier,
            if(bool_or(is_after), sum(cost_usd) FILTER (is_after), 0) / $after_scale AS later,
            bool_or(lacks AND NOT is_after) AS earlier_lacks,
            bool_or(lacks AND is_after) AS later_lacks
        FROM sums GROUP BY {keys}
    )
SELECT
    {keys}, 'cost_usd' AS metric, round(earlier, 8) AS "before", round(later, 8) AS "after",
    round(later - earlier, 8) AS change,
    round(later / nullif(earlier, 0) - 1, 8) AS relative_change,
    earlier IS NOT NULL AND earlier_lacks AS before_is_lower_bound,
    later IS NOT NULL AND later_lacks AS after_is_lower_bound
FROM sides
ORDER BY abs(coalesce("after", 0) - coalesce("before", 0)) DESC, "after" DESC, {keys}
