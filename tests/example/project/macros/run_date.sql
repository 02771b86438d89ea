{% macro run_date() -%}
    cast('{{ var("run_date", run_started_at.date()) }}' as date)
{%- endmacro %}
