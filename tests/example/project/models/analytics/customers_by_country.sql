select
    country,
    count(*) as customers,
    avg(age) as average_age
from {{ ref('customers') }}
group by country
