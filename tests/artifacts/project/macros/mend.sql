{% macro mend() %}
  {% do run_query("insert into raw.mended values (1); commit") %}
{% endmacro %}
