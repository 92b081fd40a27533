# Dropping or emptying a database.
schema: 1
hooks:
  - name: sql
    when: |
      commands.exists(c,
        c.is("psql|pgcli|mysql|mariadb|mycli|sqlite3|duckdb|sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|cockroach|snowsql|usql|bq|cypher-shell",
          "wrangler d1 execute", "turso db shell", "prisma db execute", "rails db|dbconsole|runner", "python* *manage.py dbshell", "heroku pg:psql") &&
        !(":memory:" in c) && !(c.is("sqlite3|duckdb * !-init|-cmd") && c.operands()[0].scratch()) &&
        (c + [c.stdin()]).exists(text, text.statements().exists(s,
          s.matches(r"(?im)(^|^-\w|^--\w+=)\s*(drop\s+(database|schema|table|keyspace|owned|materialized|user|role)|truncate|alter\s+table\s.*\sdrop\s+column)\b") ||
          s.matches(r"(?is)\balter\s+table\s.*\sdrop\s+(if\s+exists\s+)?\S+\s*(,|cascade|restrict|$)") && !s.matches(r"(?i)\sdrop\s+(default|identity|expression)\b") ||
          s.matches(r"(?im)(^|^-\w|^--\w+=)\s*(delete\s+from|update\s+(only\s+)?\S+(\s+(as\s+)?\w+)?\s+set)\s|detach\s+delete") &&
            (!s.matches(r"(?i)\swhere\s") || s.matches(r"(?i)\swhere\s+(1\s*=\s*1|true)\s*$")))))
    decision: ask
    reason: This drops a table, or changes every row of one. Take a dump first, or add a WHERE and check it with a SELECT.

  - name: code
    when: |
      commands.exists(c, c.is("python*|node|bun|tsx|ruby|php|rails|perl|manage.py") && (c + [c.stdin()]).exists(text,
        text.matches(r"(?i)\b(exec\w*|query|raw)\(\s*(text\()?\W(drop\s+(table|database|schema)|truncate\s|delete\s+from\s+\S+?\s*;?\W\s*\))") ||
        text.matches(r"\b[A-Z]\w*\.(delete_all|destroy_all)|\.all\(\)\.delete\(|\.drop_all\(|\.deleteMany\((\{\})?\)|\.flush(all|db)\(")) &&
        !c.exists(word, word.contains(":memory:")))
    decision: ask
    reason: This code drops a table, or deletes every row of one. Take a dump first, or give it a filter and count the rows.

  - name: drop
    when: |
      commands.exists(c, c.is("dropdb") && !c[size(c) - 1].matches("^test_|[_-]test$")) ||
      runs("dropuser|pg_dropcluster|pg_resetwal", "mysqladmin|mariadb-admin ** drop", "pg_restore -c|--clean !-l|--list|-f|--file",
        "mongorestore|mongoimport --drop !--dryRun", "heroku pg:reset|pg:backups:restore", "turso db destroy", "pscale database|branch delete",
        "influx delete", "influx bucket delete", "etcdctl del --prefix|--from-key", "kafka-topics|kafka-topics.sh --delete",
        "rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost", "celery ** purge", "firebase firestore:delete|database:remove")
    decision: ask
    reason: This deletes a database, or what is in it. Take a dump first, and check which server the command is aimed at.

  - name: documents
    when: |
      commands.exists(c, c.is("mongo|mongosh") &&
        (c + [c.stdin()]).exists(text, text.matches(r"dropDatabase\(|\.drop\(|\.(deleteMany|remove|updateMany)\(\s*(\{\s*\}|\))"))) ||
      commands.exists(c, c.is("curl -X=DELETE|--request=DELETE") && c.exists(word, word.matches(r":9200/[^/]*/?$"))) ||
      runs("curl ** *_delete_by_query*")
    decision: ask
    reason: This drops a collection or an index, or changes all that is in it. Count the documents with a filter first, and use that filter.

  - name: flush
    when: |
      runs("redis-cli|valkey-cli FLUSHALL|FLUSHDB|flushall|flushdb", "xargs ** redis-cli|valkey-cli ** del|DEL|unlink|UNLINK") ||
      commands.exists(c, c.is("redis-cli|valkey-cli") && c.stdin().matches(r"(?im)^\s*flush(all|db)\b"))
    decision: ask
    reason: This deletes every key, or very many. List them with --scan, and delete those that you made by name.

  - name: reset
    when: |
      runs("rails|rake ** db:drop*|db:reset|db:purge*|db:migrate:reset|db:schema:load|db:truncate_all|db:seed:replant !RAILS_ENV=test",
        "prisma migrate reset", "prisma db push --force-reset|--accept-data-loss", "drizzle-kit push --force",
        "python*|manage.py|django-admin ** flush|reset_db|reset_schema", "python*|manage.py|django-admin ** migrate * zero",
        "php|artisan|sail ** migrate:fresh|migrate:refresh|migrate:reset|db:wipe|doctrine:database:drop|doctrine:schema:drop !--env=test*",
        "console doctrine:database:drop|doctrine:schema:drop !--env=test*", "mix ecto.drop|ecto.reset", "mix ecto.rollback --all",
        "alembic downgrade base !--sql", "flask db downgrade base", "flyway ** clean", "mvn|mvnw|gradle|gradlew ** flyway:clean|flywayClean",
        "liquibase dropAll|drop-all", "sequelize|sequelize-cli db:drop|db:migrate:undo:all", "typeorm* schema:drop",
        "knex migrate:rollback --all", "dotnet ef database drop !--dry-run", "dotnet ef database update 0", "supabase db reset",
        "diesel|sqlx database reset|drop", "goose ** reset", "migrate drop", "migrate down -all", "dbmate drop", "atlas schema clean",
        "wp db reset|drop|clean", "drush sql-drop|sql:drop") &&
      !env.exists(e, e.matches("^(RAILS|MIX|NODE|APP)_ENV=test"))
    decision: ask
    reason: This empties the database. Apply the new migrations alone, or aim it at the test database.
