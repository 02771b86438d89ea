{{ config(materialized="table") }}
-- Fails while the table `mended` is missing or empty, with an error that quotes the row.
select email, cast(case when (select count(*) from raw.mended) > 0 then '1' else email end as integer) as number
from {{ ref("customers") }}
