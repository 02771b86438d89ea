-- No column here is health data, but being on the list is.
select
    customers.customer_id,
    customers.phone,
    prescriptions.dispensed_on + cast(prescriptions.days_supplied as integer) as runs_out_on
from {{ ref('stg_prescriptions') }} as prescriptions
inner join {{ ref('customers') }} as customers on prescriptions.customer_id = customers.customer_id
where prescriptions.diagnosis in ('asthma', 'diabetes')
