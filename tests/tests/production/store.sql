-- One of each thing that users store.
SELECT sonde.register('weather');
SELECT sonde.register('"Field Work"."Gauges"', units => '{"depth": "cm"}', time_zone => 'Asia/Tokyo');
SELECT sonde.register('doubled');
SELECT sonde.register('cover', legend => 'legend');
SELECT sonde.add_place('Südhang', '{"type": "Polygon", "coordinates": [[[6.9, 45.9], [7.2, 45.9], [7.2, 46.05], [6.9, 46.05], [6.9, 45.9]]]}');
SELECT sonde.load_ontology(':scorcher a :Concept ; rdfs:label "scorcher" ; :variable :tmax ; :operator ">" ; :threshold 38 ; :unit :celsius .');
SELECT sonde.remove_experience(2);
-- As sonde.learn() would leave it.
INSERT INTO sonde.learned_experiences VALUES (101, 'Toasty means hot.', '{public.weather}');
INSERT INTO kept SELECT sonde.during(readings, '{"span": {"until": "2019-01-06"}}')
FROM sonde.windows WHERE source = 'weather'::regclass AND latitude < 46.05 AND longitude < 7.05;
