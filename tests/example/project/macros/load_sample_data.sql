{# Stands in for the tool that copies the shop's database into the warehouse. #}
{% macro load_sample_data() %}
    {% set hours_since_load = {"customers": 1, "orders": 1, "prescriptions": 1, "page_views": 30} %}
    {% do run_query("create schema if not exists shop") %}
    {% for table, hours in hours_since_load.items() %}
        {% call statement() %}
            create or replace table shop.{{ table }} as
            select *, now() - interval {{ hours }} hour as _loaded_at
            from read_csv('sample_data/{{ table }}.csv')
        {% endcall %}
    {% endfor %}
    {% do adapter.commit() %}
{% endmacro %}
