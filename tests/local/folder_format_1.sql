-- Never edit this: it stands for the folders that users already have.
pragma user_version = 1;
create table stack (secret text not null);
create table objects (id text primary key, body blob not null, headers text not null, modified text not null);
create table items (id text primary key, item text not null);
create table messages (
    id text primary key, queue text not null, body text not null, attributes text not null, receives int not null
);
insert into stack values ('a secret for tests');
insert into objects values ('archive/a', x'7b7d', '{"content-type": "application/json"}', '2026-01-02T03:04:05+00:00');
insert into items values (
    '[{"S": "TEST"}, {"S": "\u00e9"}]', '{"pk": {"S": "TEST"}, "sk": {"S": "\u00e9"}, "binary": {"B": "/wA="}}'
);
insert into messages values ('6f1c1f0e-0000-4000-8000-000000000001', 'ropagate-ReviewQueue', 'unread', '{}', 0);
